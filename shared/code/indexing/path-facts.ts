import {
  baseName,
  fileKindOf,
  languageOf,
  isMachineMade,
  type Declared,
  type FileKind,
} from '../file-kinds.ts';
import { packTerms, type BlobRole } from './blob-record.ts';
import { wordOf, wordsOf } from './words.ts';

/** What a path and its attributes say about a file. */
export type PathFacts = ReturnType<typeof pathFacts>;

const ENTRY_POINT_NAME = /^(index|__init__|mod|lib|main|init)$/;
const PLAIN_FOLDER = /^(src|lib|source)$/;
const TEST_AFFIX = /^(unit)?test[-_]?|[-_]?(tests?|spec)$/i;
const ASIDE_FOLDER =
  /(^|\/)(docs?|documentation|examples?|samples?|demos?|tutorials?|galleries|stories|bench(es|marks?)?|[\w-]+[-_](bench(marks)?|examples?)|externals?|extern|cextern)\/|^(website|scripts|tools|tasks|build|ci|\.[^/]+)\/|\.stories\./i;

export function stemOf(path: string): string {
  return baseName(path).replace(/(?<=.)(\.(d|test|spec|min))?\.[^.]*$/, '');
}

/** What people would call the file: `parser` for parser.ts, parser/index.ts and test_parser.py. */
function moduleName(path: string, kind: FileKind): string {
  const stem = kind === 'test' ? stemOf(path).replace(TEST_AFFIX, '') : stemOf(path);
  if (stem && !ENTRY_POINT_NAME.test(stem)) return stem;
  const folders = path.split('/').slice(0, -1);
  return folders.findLast((folder) => !PLAIN_FOLDER.test(folder)) ?? stem;
}

function roleOf(path: string, kind: FileKind): BlobRole | undefined {
  if (isMachineMade({ kind }) || kind === 'translation') return undefined;
  if (kind === 'test') return 'test';
  return languageOf(path) ? 'code' : 'text';
}

export function pathFacts(path: string, declared: Declared) {
  const kind = fileKindOf(path, declared);
  // Like those with a generator's header, files declared generated count towards how common a word is.
  const role = roleOf(path, kind === 'generated' ? fileKindOf(path) : kind);
  const name = role ? moduleName(path, kind).replace(/[-. ]/g, '_') : '';
  return {
    kind,
    isDeclaredWritten: declared.generated === false,
    /** Undefined when the content is not worth reading. */
    role,
    /** The terms of the whole path, packed as in `BlobRecord`. */
    pathTerms: packTerms(role ? wordsOf(path) : []),
    /** The file's own name: see `moduleName`. */
    name: wordOf(name),
    /** That name in lower case, letters and digits only. */
    plainName: name.replaceAll('_', '').toLowerCase(),
    /** It sits among examples, benchmarks, docs or build scripts rather than in the product. */
    isAside: ASIDE_FOLDER.test(path.replace(/\/src\/main\/.*/, '/')),
  };
}
