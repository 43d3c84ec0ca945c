/**
 * A GGUF model of about 200 KB that real servers load. Its one block does nothing, so each token depends only on
 * the one before. Left free it makes one tool call; held to a grammar it closes the JSON as soon as it may.
 */
const WIDTH = 32;
const ALIGNMENT = 32;
const VALUE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };
const TOKEN = { normal: 1, unknown: 2, control: 3, byte: 6 };

/** ChatML with Hermes tool calls, for llama.cpp. */
const CHAT_TEMPLATE = `{% if tools %}<|im_start|>system
<tools>{% for tool in tools %}{{ tool | tojson }}{% endfor %}</tools><|im_end|>
{% endif %}{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or '' }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

/** The same, for Ollama. */
export const OLLAMA_TEMPLATE = `{{ if .Tools }}<|im_start|>system
<tools>{{ range .Tools }}{{ . }}{{ end }}</tools><|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}
</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`;

const bytesOf = (numbers: ArrayBufferView) => Buffer.from(numbers.buffer);
const uint32 = (value: number) => bytesOf(Uint32Array.of(value));
const uint64 = (value: number) => bytesOf(BigUint64Array.of(BigInt(value)));
const float32 = (value: number) => bytesOf(Float32Array.of(value));
const string = (text: string) => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);
const typed = (type: keyof typeof VALUE, ...parts: Buffer[]) =>
  Buffer.concat([uint32(VALUE[type]), ...parts]);
const list = (type: keyof typeof VALUE, items: Buffer[]) =>
  typed('array', uint32(VALUE[type]), uint64(items.length), ...items);

export function tinyModel(call: { name: string; arguments: object }): Buffer {
  const callText = `<tool_call>\n{"name": "${call.name}", "arguments": ${JSON.stringify(call.arguments)}}\n</tool_call>`;
  const byteToken = (code: number) => `<0x${code.toString(16).toUpperCase().padStart(2, '0')}>`;
  const letters = Array.from('▁abcdefghijklmnopqrstuvwxyz');
  const controls = ['<s>', '<|im_end|>', '<|im_start|>'];
  const vocabulary = [
    ['<unk>', TOKEN.unknown] as const,
    ...controls.map((text) => [text, TOKEN.control] as const),
    ...Array.from({ length: 256 }, (_, code) => [byteToken(code), TOKEN.byte] as const),
    // Pairs of letters halve the prompt, and so quarter the time.
    ...[...letters, ...letters.flatMap((first) => letters.map((second) => first + second))].map(
      (text) => [text, TOKEN.normal] as const,
    ),
    [callText.replaceAll(' ', '▁'), TOKEN.normal] as const,
  ];
  const callId = vocabulary.length - 1;
  const endId = 2;

  // Dimension 0 is on for every token but the call, and dimension 1 for the call alone.
  const embedding = new Float32Array(vocabulary.length * WIDTH);
  for (const id of vocabulary.keys()) embedding[id * WIDTH + (id === callId ? 1 : 0)] = 1;
  const output = new Float32Array(vocabulary.length * WIDTH);
  const closers = Array.from('"}],:{[1tf', (character) => 4 + character.charCodeAt(0));
  const favourites = [callId, endId, ...closers];
  for (const [rank, id] of favourites.entries()) output[id * WIDTH] = 3 * (favourites.length - rank);
  output[endId * WIDTH + 1] = 10;

  const ones = new Float32Array(WIDTH).fill(1);
  const zeros = new Float32Array(WIDTH * WIDTH);
  const matrices = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
  const tensors = Object.entries({
    token_embd: embedding,
    output,
    output_norm: ones,
    'blk.0.attn_norm': ones,
    'blk.0.ffn_norm': ones,
    ...Object.fromEntries(matrices.map((name) => [`blk.0.${name}`, zeros])),
  });

  const count = (value: number) => typed('uint32', uint32(value));
  const metadata = Object.entries({
    'general.architecture': typed('string', string('llama')),
    'llama.context_length': count(65_536),
    'llama.embedding_length': count(WIDTH),
    'llama.feed_forward_length': count(WIDTH),
    'llama.block_count': count(1),
    'llama.attention.head_count': count(1),
    'llama.attention.head_count_kv': count(1),
    'llama.attention.layer_norm_rms_epsilon': typed('float32', float32(1e-5)),
    'tokenizer.ggml.model': typed('string', string('llama')),
    'tokenizer.ggml.tokens': list(
      'string',
      vocabulary.map(([text]) => string(text)),
    ),
    'tokenizer.ggml.scores': list(
      'float32',
      vocabulary.map(() => float32(0)),
    ),
    'tokenizer.ggml.token_type': list(
      'int32',
      vocabulary.map(([, type]) => uint32(type)),
    ),
    'tokenizer.ggml.bos_token_id': count(1),
    'tokenizer.ggml.eos_token_id': count(endId),
    'tokenizer.ggml.add_space_prefix': typed('bool', Buffer.of(0)),
    'tokenizer.chat_template': typed('string', string(CHAT_TEMPLATE)),
  });

  let offset = 0;
  const header = Buffer.concat([
    Buffer.from('GGUF'),
    uint32(3),
    uint64(tensors.length),
    uint64(metadata.length),
    ...metadata.flatMap(([key, value]) => [string(key), value]),
    ...tensors.flatMap(([name, { length, byteLength }]) => {
      const shape = length === WIDTH ? [WIDTH] : [WIDTH, length / WIDTH];
      const start = offset;
      offset += byteLength;
      const FLOAT32_TENSOR = 0;
      return [
        string(`${name}.weight`),
        uint32(shape.length),
        ...shape.map(uint64),
        uint32(FLOAT32_TENSOR),
        uint64(start),
      ];
    }),
  ]);
  const padding = Buffer.alloc((ALIGNMENT - (header.length % ALIGNMENT)) % ALIGNMENT);
  return Buffer.concat([header, padding, ...tensors.map(([, values]) => bytesOf(values))]);
}
