/** The emulator needs no indexes, so the queries that the real client sends are compared with the declared ones. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import * as grpc from '@grpc/grpc-js';
import { fromJSON } from '@grpc/proto-loader';
import { expect, onTestFinished, test } from 'vitest';
import { authClientFor } from '../../cli/deploy/host.ts';
import { DATABASE } from '../../infra/names.ts';
import { packagePath, readPackageJson } from '../../infra/package-files.ts';
import type { CollectionName, Query } from '../../shared/core/ports.ts';
import { firestoreStore } from '../../shared/store/firestore.ts';

interface Filter {
  fieldFilter?: { field: { fieldPath: string }; op: string };
  compositeFilter?: { filters: Filter[] };
}
interface SentQuery {
  from: { collectionId: string }[];
  where?: Filter;
  orderBy: { field: { fieldPath: string }; direction: string }[];
}
interface QueryRequest {
  structuredQuery?: SentQuery;
  structuredAggregationQuery?: { structuredQuery: SentQuery };
}

const { indexes, fieldOverrides } = readPackageJson<{
  indexes: { collectionGroup: string; fields: { fieldPath: string; order: string }[] }[];
  fieldOverrides: { collectionGroup: string; fieldPath: string; ttl?: boolean }[];
}>('infra/firestore.indexes.json');

/** A new collection or condition does not compile until it is listed here. */
const COLLECTIONS: Record<CollectionName, true> = {
  items: true,
  runs: true,
  state: true,
  budgets: true,
  duplicates: true,
};
const CONDITIONS: Required<Query> = { repositoryId: 1, tag: 'due', fromMs: 1, toMs: 2 };

const everyQuery = Object.entries(CONDITIONS).reduce<Query[]>(
  (queries, [name, value]) => queries.flatMap((query) => [query, { ...query, [name]: value }]),
  [{}],
);

async function recordingFirestore() {
  const require = createRequire(import.meta.url);
  const protos = join(dirname(require.resolve('@google-cloud/firestore')), '../protos/v1.json');
  const definitions = fromJSON(require(protos) as never, { enums: String, arrays: true });
  const sent: SentQuery[] = [];
  const answer = (reply: object) => (call: grpc.ServerWritableStream<QueryRequest, object>) => {
    sent.push((call.request.structuredAggregationQuery ?? call.request).structuredQuery as SentQuery);
    call.write({ ...reply, readTime: { seconds: 1 } });
    call.end();
  };
  const server = new grpc.Server();
  server.addService(definitions['google.firestore.v1.Firestore'] as grpc.ServiceDefinition, {
    RunQuery: answer({}),
    RunAggregationQuery: answer({ result: { aggregateFields: { aggregate_0: { integerValue: 0 } } } }),
  });
  const port = await promisify(server.bindAsync.bind(server))(
    '127.0.0.1:0',
    grpc.ServerCredentials.createInsecure(),
  );
  const store = firestoreStore({
    projectId: 'indexes',
    host: '127.0.0.1',
    port,
    ssl: false,
    authClient: await authClientFor(async () => 'owner'),
  });
  onTestFinished(() => store.close().finally(() => server.forceShutdown()));
  return { store, sent };
}

function conditionsOf(filter: Filter | undefined): NonNullable<Filter['fieldFilter']>[] {
  return filter?.fieldFilter
    ? [filter.fieldFilter]
    : (filter?.compositeFilter?.filters.flatMap(conditionsOf) ?? []);
}

/** Firestore wants the equality fields in any order, then the ordered ones. It indexes single fields unasked. */
function isCovered({ from, where, orderBy }: SentQuery): boolean {
  const collection = from[0]?.collectionId;
  const conditions = conditionsOf(where);
  const equal = conditions.filter(({ op }) => op === 'EQUAL').map(({ field }) => field.fieldPath);
  const ordered = orderBy.filter(({ field }) => field.fieldPath !== '__name__');
  const needed = [...equal, ...ordered.map(({ field }) => field.fieldPath)];
  if (conditions.some(({ field }) => !needed.includes(field.fieldPath))) return false;
  if (needed.length <= 1) {
    return !fieldOverrides.some(
      ({ collectionGroup, fieldPath }) => collectionGroup === collection && fieldPath === needed[0],
    );
  }
  return indexes.some(
    ({ collectionGroup, fields }) =>
      collectionGroup === collection &&
      fields.length === needed.length &&
      fields.slice(0, equal.length).every(({ fieldPath }) => equal.includes(fieldPath)) &&
      ordered.every(({ field, direction }, position) => {
        const declared = fields[equal.length + position];
        return declared?.fieldPath === field.fieldPath && declared.order === direction;
      }),
  );
}

test('every query that the store can send has an index', async () => {
  const { store, sent } = await recordingFirestore();

  for (const collection of Object.keys(COLLECTIONS) as CollectionName[]) {
    const page = { limit: 5, after: { atMs: 1, id: 'last' } };
    await Promise.all(everyQuery.map((query) => store.list(collection, query, page)));
  }

  expect(sent).toHaveLength(5 * 16);
  expect(sent.filter((query) => !isCovered(query))).toEqual([]);
  const descending = [{ field: { fieldPath: 'atMs' }, direction: 'DESCENDING' }];
  expect(sent.some((query) => !isCovered({ ...query, orderBy: descending }))).toBe(true);
});

test('bodies are never indexed, and only run logs expire', () => {
  const exempt = fieldOverrides.filter(({ fieldPath }) => fieldPath === 'body');

  expect(exempt.map(({ collectionGroup }) => collectionGroup)).toEqual(Object.keys(COLLECTIONS));
  expect(fieldOverrides.filter(({ ttl }) => ttl)).toMatchObject([
    { collectionGroup: 'runs', fieldPath: 'expiresAt' },
  ]);
});

test('the Firebase CLI is pointed at the database and the files that Terraform uses', () => {
  const { firestore } = readPackageJson<{ firestore: { rules: string } }>('firebase.json');

  expect(firestore).toEqual({
    database: DATABASE,
    rules: 'infra/firestore.rules',
    indexes: 'infra/firestore.indexes.json',
  });
  expect(existsSync(packagePath(firestore.rules))).toBe(true);
});
