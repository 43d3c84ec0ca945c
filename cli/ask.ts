import { answerQuestion } from '../shared/answering/answer.ts';
import { DO_NOT_KNOW } from '../shared/answering/messages.ts';
import { findPassages } from '../shared/answering/passages.ts';
import type { Checkout } from '../shared/code/checkout.ts';
import type { Config } from '../shared/config/schema.ts';
import { InputError } from '../shared/core/errors.ts';
import { type Model, silentLog } from '../shared/core/ports.ts';
import { HOUR_MS } from '../shared/core/time.ts';
import { NO_USAGE } from '../shared/core/usage.ts';
import { withRules } from '../shared/memory/rules.ts';
import { maskSecrets } from '../shared/text/secrets.ts';
import { openOffline } from './local-tools.ts';
import { print, printJson } from './output.ts';
import type { Terminal, Flags } from './terminal.ts';

async function ask(text: string, model: Model | undefined, checkout: Checkout, config: Config) {
  if (model) {
    const found = await answerQuestion(
      { text, guidance: withRules(config.triage.guidance.answer, config.rules) },
      { model, checkout },
    );
    return { answer: found?.text ?? DO_NOT_KNOW, sources: found?.sources ?? [] };
  }
  const passages = await findPassages(checkout, text);
  const heading = `No model is configured. ${passages.length > 0 ? 'These passages match best:' : 'No passage matches.'}`;
  return {
    answer: [heading, ...passages.map((passage) => `${passage.path}\n${passage.text}`)].join('\n\n'),
    sources: passages.map(({ path, line, end_line }) => ({ path, line, end_line })),
  };
}

export async function runAsk(terminal: Terminal, question: string, options: Flags): Promise<void> {
  if (!question.trim()) throw new InputError('The question is empty.');
  const { model: source, chosen, config } = await openOffline(terminal, options);
  const model = source?.open({ signal: AbortSignal.timeout(HOUR_MS), log: silentLog });
  const { sources, ...found } = await ask(question.trim(), model, chosen, config);
  const answer = maskSecrets(found.answer);
  const engine = model ? 'model' : 'evidence';
  if (options.json)
    return printJson(terminal, { answer, sources, engine, usage: model?.usage() ?? NO_USAGE });
  const places = sources.map(({ path, line }) => `  ${path}:${line}`);
  print(terminal.stdout, answer, ...(places.length > 0 ? ['', 'Sources:', ...places] : []));
}
