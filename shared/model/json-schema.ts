/** Schemas in the plain form that every provider accepts. Answers are still checked against the full one. */
import { toJsonSchema } from '@valibot/to-json-schema';
import type * as v from 'valibot';
import type { JsonSchema } from './provider.ts';

interface Node extends JsonSchema {
  description?: string;
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, Node>;
  required?: string[];
  items?: Node | Node[];
  anyOf?: Node[];
  oneOf?: Node[];
  maxLength?: number;
  maxItems?: number;
}

/** Larger bounds only guard the store. An answer is cut to them, so the model need not be told. */
const LARGE = { characters: 1000, items: 20 };

/** Bounds on text are not supported, and bounds on arrays can get a request refused, so both are said in words. */
function describe({ description, maxLength = Infinity, maxItems = Infinity }: Node): string | undefined {
  const characters = maxLength < LARGE.characters && `Max ${maxLength} characters.`;
  const items = maxItems < LARGE.items && `Max ${maxItems} items.`;
  return [description, characters, items].filter(Boolean).join(' ') || undefined;
}

/** A field that may be left out need not also be offered as null. */
function withoutNull({ anyOf, ...node }: Node): Node {
  const others = anyOf?.filter(({ type }) => type !== 'null');
  return others?.length === 1 ? { ...others[0], ...node } : { ...node, anyOf: others };
}

function reduce(node: Node): Node {
  const choices = 'const' in node ? [node.const] : node.enum;
  const [first] = choices ?? [];
  const items = Array.isArray(node.items) ? { anyOf: node.items } : node.items;
  const properties = Object.entries(node.properties ?? {}).map(([name, child]) => [
    name,
    reduce(node.required?.includes(name) ? child : withoutNull(child)),
  ]);
  const reduced = {
    type: node.type ?? (first === undefined ? undefined : typeof first),
    description: describe(node),
    enum: typeof first === 'boolean' ? undefined : choices,
    minimum: node.minimum,
    maximum: node.maximum,
    properties: node.properties && Object.fromEntries(properties),
    required: node.required?.length ? node.required : undefined,
    additionalProperties:
      typeof node.additionalProperties === 'object' ? reduce(node.additionalProperties as Node) : undefined,
    items: items && reduce(items),
    anyOf: (node.anyOf ?? node.oneOf)?.map(reduce),
  };
  return Object.fromEntries(Object.entries(reduced).filter(([, value]) => value !== undefined));
}

/** A function's parameters must be one object, so a choice between objects becomes their union. */
function mergeVariants(variants: Node[]): Node {
  const properties: Record<string, Node> = {};
  for (const [name, property] of variants.flatMap((variant) => Object.entries(variant.properties ?? {}))) {
    const known = properties[name];
    properties[name] =
      known?.enum && property.enum
        ? { ...known, enum: [...new Set([...known.enum, ...property.enum])] }
        : (known ?? property);
  }
  const required = Object.keys(properties).filter((name) =>
    variants.every((variant) => variant.required?.includes(name)),
  );
  return { type: 'object', properties, required };
}

export function plainJsonSchema(schema: v.GenericSchema): JsonSchema {
  const plain = reduce(toJsonSchema(schema, { errorMode: 'ignore', typeMode: 'input' }) as Node);
  return plain.anyOf?.every((variant) => variant.properties) ? mergeVariants(plain.anyOf) : plain;
}
