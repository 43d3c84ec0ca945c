import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSchema, type GraphQLSchema } from 'graphql';

const VERSION = '24.0.0';
const GRAPHQL_VERSION = '16.0.0';
const CACHE = fileURLToPath(new URL('../../.cache/contract', import.meta.url));
const PREPARED = join(CACHE, `github-${VERSION}.json`);
const GRAPHQL_SCHEMA = join(CACHE, `github-${GRAPHQL_VERSION}.graphql`);

export interface Schema {
  $ref?: string;
  type?: string;
  properties?: Record<string, unknown>;
  oneOf?: Schema[];
  anyOf?: Schema[];
}

export interface Parameter {
  $ref?: string;
  name: string;
  in: string;
  required?: boolean;
  schema: Schema;
}

export interface Body {
  $ref?: string;
  required?: boolean;
  content?: Record<string, { schema?: Schema }>;
}

export interface Operation {
  operationId: string;
  deprecated?: boolean;
  parameters?: Parameter[];
  requestBody?: Body;
  responses: Record<string, Body>;
}

export interface Description {
  paths: Record<string, Record<string, Operation>>;
  components: {
    schemas: Record<string, Schema>;
    parameters: Record<string, Parameter>;
    responses: Record<string, Body>;
  };
}

/** OpenAPI 3.0 says `nullable` where JSON Schema says `anyOf`. */
function toJsonSchema(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || !('nullable' in value)) return value;
  const { nullable, ...schema } = value;
  return nullable === true ? { anyOf: [schema, { type: 'null' }] } : schema;
}

function readFromPackage(name: string, version: string, path: string): string {
  mkdirSync(CACHE, { recursive: true });
  const archive = `octokit-${name}-${version}.tgz`;
  execFileSync('npm', ['pack', '--loglevel=error', `@octokit/${name}@${version}`], { cwd: CACHE });
  const content = execFileSync('tar', ['-xzOf', archive, `package/${path}`], {
    cwd: CACHE,
    maxBuffer: 2 ** 28,
  });
  rmSync(join(CACHE, archive));
  return content.toString();
}

function cache(path: string, make: () => string): void {
  if (existsSync(path)) return;
  const content = make();
  writeFileSync(`${path}.part`, content);
  renameSync(`${path}.part`, path);
}

/** Fetches GitHub's descriptions of its APIs once. The REST one unpacks to 400 MB, so it is no dependency of ours. */
export function setup(): void {
  cache(GRAPHQL_SCHEMA, () => readFromPackage('graphql-schema', GRAPHQL_VERSION, 'schema.graphql'));
  cache(PREPARED, () => {
    const text = readFromPackage('openapi', VERSION, 'generated/api.github.com.json');
    const { paths, components } = JSON.parse(text, toJsonSchema) as Description;
    const { schemas, parameters, responses } = components;
    return JSON.stringify({ paths, components: { schemas, parameters, responses } });
  });
}

let graphqlSchema: GraphQLSchema | undefined;

export function readGraphqlSchema(): GraphQLSchema {
  // As published, it declares a few fields twice.
  return (graphqlSchema ??= buildSchema(readFileSync(GRAPHQL_SCHEMA, 'utf8'), { assumeValid: true }));
}

/** Where the description is at odds with itself. */
function corrected(original: Description): Description {
  const { schemas } = original.components;
  const replace = (name: string, fields: object) => Object.assign(schemas[name]?.properties ?? {}, fields);
  // It asks for an account that is a user and an enterprise at once.
  replace('installation', { account: { $ref: '#/components/schemas/simple-user' } });
  // An issue with no description has a null body everywhere else.
  replace('issue-search-result-item', { body: { type: ['string', 'null'] } });
  // An outdated comment has no line, as the GraphQL schema and the webhook payloads both say.
  replace('pull-request-review-comment', { line: { type: ['integer', 'null'] } });
  // A listed pull request's labels may lack a description, as labels do everywhere else.
  replace('pull-request-simple', {
    labels: { type: 'array', items: { $ref: '#/components/schemas/label' } },
  });
  // Its own text asks for the search syntax, such as `>=2024-05-01`, where its format asks for one moment.
  Object.assign(original.components.parameters['created']!, { schema: { type: 'string' } });
  return original;
}

let description: Description | undefined;

export function readDescription(): Description {
  return (description ??= corrected(JSON.parse(readFileSync(PREPARED, 'utf8')) as Description));
}
