export type FileKind =
  | 'source'
  | 'test'
  | 'docs'
  | 'workflow'
  | 'config'
  | 'translation'
  | 'lockfile'
  | 'generated'
  | 'vendored'
  | 'binary'
  | 'other';

const EXTENSIONS_BY_LANGUAGE = {
  typescript: 'ts mts cts',
  tsx: 'tsx',
  javascript: 'js jsx mjs cjs',
  python: 'py pyi',
  cython: 'pyx pxd pxi',
  go: 'go',
  java: 'java',
  rust: 'rs',
  c: 'c h',
  cpp: 'cc cpp cxx hh hpp hxx cu ino',
  csharp: 'cs',
  ruby: 'rb rake',
  php: 'php',
  shell: 'sh bash zsh fish',
  powershell: 'ps1 psm1',
  kotlin: 'kt kts',
  scala: 'scala',
  groovy: 'groovy',
  swift: 'swift',
  'objective-c': 'm mm',
  dart: 'dart',
  lua: 'lua',
  perl: 'pl pm',
  r: 'r',
  julia: 'jl',
  elixir: 'ex exs',
  erlang: 'erl hrl',
  haskell: 'hs',
  ocaml: 'ml mli',
  fsharp: 'fs',
  'visual-basic': 'vb',
  clojure: 'clj cljs cljc',
  lisp: 'el lisp scm rkt',
  elm: 'elm',
  zig: 'zig',
  nim: 'nim',
  crystal: 'cr',
  fortran: 'f f90 f95',
  solidity: 'sol',
  vim: 'vim',
  coffeescript: 'coffee',
  vue: 'vue',
  svelte: 'svelte',
  astro: 'astro',
  css: 'css scss sass less styl',
  shader: 'glsl vert frag wgsl hlsl',
  sql: 'sql',
  protobuf: 'proto',
  graphql: 'graphql gql',
  terraform: 'tf',
  nix: 'nix',
} as const;

export type Language = keyof typeof EXTENSIONS_BY_LANGUAGE;

const LANGUAGE_BY_EXTENSION = new Map(
  Object.entries(EXTENSIONS_BY_LANGUAGE).flatMap(([language, extensions]) =>
    extensions.split(' ').map((extension) => [extension, language as Language] as const),
  ),
);

const setOf = (words: string) => new Set(words.trim().split(/\s+/));

const BINARY_EXTENSIONS = setOf(`
  png jpg jpeg gif bmp ico icns webp avif tif tiff psd svg eps pdf mp3 mp4 mov webm ogg wav woff woff2 ttf otf eot
  zip gz tgz bz2 xz zst 7z tar jar war whl class pyc o a so dll dylib exe bin wasm mo npy npz pkl parquet sqlite db
  doc docx xls xlsx ppt pptx`);
const DOCS_EXTENSIONS = setOf('md mdx markdown rst adoc asciidoc qmd rmd org pod rdoc');
const CONFIG_EXTENSIONS = setOf(
  'json jsonc json5 yml yaml toml ini cfg conf properties xml gradle cmake mk bzl bazel csproj gemspec mod env plist in',
);
const TRANSLATION_EXTENSIONS = setOf('po pot xlf xliff arb');
const LOCKFILES = setOf(
  'package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum packages.lock.json package.resolved',
);

const TEST_FOLDER =
  /(^|\/)(tests|__tests__|__mocks__|__snapshots__|__fixtures__|testdata|test[-_]data|fixtures?|e2e|cypress|(unit|integration|functional)[-_]?tests?|[^/]+[-_.]tests)\//i;
const ROOT_TEST_FOLDER = /^(test|testing|specs?)\//i;
const NESTED_TEST_FOLDER = /\/(test|spec|androidTest)\/|\.Test\//;
const TEST_FILE =
  /^(test[-_].*|tests?\.\w+|conftest\.py)$|[._](tests?|spec|unittest|cy|e2e)(-d)?\.\w+$|-(test|spec)\.\w+$|\.snap$/;
const TEST_CLASS_FILE = /[a-z0-9](Tests?|IT|Spec)\.(java|kt|scala|groovy|cs|php|swift)$/;
const VENDORED_FOLDER =
  /(^|\/)(node_modules|bower_components|_vendor|vendored|site-packages|\.yarn|\.venv|Pods)\//;
const GENERATED_PATH =
  /(^|\/)(__generated__|\.next)\/|[.-]min\.(m?js|css)$|\.(bundle\.js|([cm]?js|css|ts)\.map|pb\.(go|cc|h)|pb\.gw\.go|g\.(dart|cs)|designer\.cs)$|_pb2(_grpc)?\.pyi?$|\.(generated|gen)\.\w+$|(^|\/)zz_generated/i;
// Ordinary words too: inside the product's own code, such a folder is a module about vendors or distributions.
const MAYBE_VENDORED = /(^|\/)(vendor|third[-_]?party|3rdparty)\//i;
const MAYBE_GENERATED = /(^|\/)(dist(?=\/.*\.([cm]?js|css|html|json|d\.[cm]?ts)$)|generated)\//i;
const OWN_CODE = /(^|\/)(src|app|pages|routes|api|components|features|modules|services|internal|pkg)\//;
const WORKFLOW_PATH =
  /^(\.github\/(workflows|actions)\/|\.(circleci|buildkite)\/).*\.ya?ml$|(^|\/)(\.gitlab-ci|\.travis|azure-pipelines|\.?appveyor|cloudbuild|action)\.ya?ml$|(^|\/)Jenkinsfile$/;
const DOCS_FOLDER = /(^|\/)(docs?|documentation|man)\//i;
const DOCS_NAME =
  /^(readme|changelog|changes|history|news|contributing|authors|licen[cs]e|copying|notice)(\.txt)?$/i;
const CONFIG_NAME =
  /^(\.|(dockerfile|containerfile|makefile|justfile|gemfile|rakefile|procfile|codeowners|cmakelists\.txt|requirements[\w-]*\.txt|build|workspace)$|dockerfile\.)/i;

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** The folder with its final slash, or '' at the root. */
export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/') + 1);
}

/** The file's folder and each one above it. */
export function foldersAbove(path: string): string[] {
  const folder = folderOf(path);
  return folder ? [folder, ...foldersAbove(folder.slice(0, -1))] : [''];
}

/** In lower case and without the dot; '' when there is none. */
export function extensionOf(path: string): string {
  const dot = path.lastIndexOf('.');
  return dot > path.lastIndexOf('/') + 1 ? path.slice(dot + 1).toLowerCase() : '';
}

/** The programming language, by extension. Undefined for prose, data and configuration. */
export function languageOf(path: string): Language | undefined {
  return LANGUAGE_BY_EXTENSION.get(extensionOf(path));
}

/** Tests, and the fixtures, mocks and snapshots that serve them. */
export function isTestPath(path: string): boolean {
  if (WORKFLOW_PATH.test(path)) return false;
  const name = baseName(path);
  if (TEST_FOLDER.test(path)) return true;
  if (TEST_FILE.test(name) && (languageOf(name) !== undefined || name.endsWith('.snap'))) return true;
  // Maven's and Gradle's layout says outright what ships.
  if (/(^|\/)src\/main\//.test(path) && !/(^|\/)src\/test\//.test(path)) return false;
  if (TEST_CLASS_FILE.test(name) || ROOT_TEST_FOLDER.test(path)) return true;
  // Python tests are known by name; a package's `test` module is usually a toolkit that ships.
  return NESTED_TEST_FOLDER.test(path) && !name.endsWith('.py');
}

function isOutsideOwnCode(folder: RegExp, path: string): boolean {
  const index = path.search(folder);
  return index >= 0 && !OWN_CODE.test(path.slice(0, index + 1));
}

export function isVendoredPath(path: string): boolean {
  return VENDORED_FOLDER.test(path) || isOutsideOwnCode(MAYBE_VENDORED, path);
}

function isGeneratedPath(path: string): boolean {
  return GENERATED_PATH.test(path) || isOutsideOwnCode(MAYBE_GENERATED, path);
}

export function isLockfilePath(path: string): boolean {
  return LOCKFILES.has(baseName(path).toLowerCase()) || /\.(lock|lockb|lockfile|lock\.hcl)$/.test(path);
}

function isDocsPath(path: string): boolean {
  const extension = extensionOf(path);
  if (DOCS_EXTENSIONS.has(extension) || DOCS_NAME.test(baseName(path))) return true;
  return (
    /^(txt|html|ipynb|\d)$/.test(extension) && DOCS_FOLDER.test(path) && !CONFIG_NAME.test(baseName(path))
  );
}

/** What `.gitattributes` says of a file. Undefined where it is silent. */
export interface Declared {
  generated?: boolean | undefined;
  vendored?: boolean | undefined;
}

/** What a file is, judged by its path where the repository has not declared it. */
export function fileKindOf(path: string, { generated, vendored }: Declared = {}): FileKind {
  const extension = extensionOf(path);
  if (BINARY_EXTENSIONS.has(extension)) return 'binary';
  // Whoever declares a file written means it to be read, in whatever folder.
  if (vendored ?? (generated !== false && isVendoredPath(path))) return 'vendored';
  if (generated !== false && isLockfilePath(path)) return 'lockfile';
  const isWorkflow = WORKFLOW_PATH.test(path);
  if (generated ?? (!isWorkflow && isGeneratedPath(path))) return 'generated';
  if (isWorkflow) return 'workflow';
  if (TRANSLATION_EXTENSIONS.has(extension)) return 'translation';
  if (isTestPath(path)) return 'test';
  if (LANGUAGE_BY_EXTENSION.has(extension)) return 'source';
  if (isDocsPath(path)) return 'docs';
  return CONFIG_EXTENSIONS.has(extension) || CONFIG_NAME.test(baseName(path)) ? 'config' : 'other';
}

export function isMachineMade({ kind }: { kind: FileKind }): boolean {
  return ['lockfile', 'generated', 'vendored', 'binary'].includes(kind);
}

const HEADER_CHARACTERS = 600;
const GENERATED_HEADER =
  /^[ \t]*(?:[/#*;%<{(-]|"{3})[^\w\n]{0,8}(code generated .{0,120}do not edit|@generated\b|<auto-generated|(this (file|code) (is|was|has been) )?(auto-?|automatically )generated (by|from|file|code|with)|this file (is|was) (auto-?|automatically )?generated|do not edit this file|the code in this file is generated|do not edit.{0,60}generated|generated by .{0,80}do not (edit|modify))/im;
const MINIFIED_MEAN_LINE_LENGTH = 500;

/** The header is about a part of the file, invites edits, or stands in a string, as in the generator itself. */
const ALSO_WRITTEN =
  /generated.{0,60}\b(begin|start|section|region|block)\b|\b(begin|start)\b.{0,30}generated|feel free|please (adjust|edit)|(can|may|safe to) (be )?(safely )?(edit|modif)|[=(] ?[rf]?(`|"{3}|'{3})|<<-?'?EOF/i;

/** Whether a comment at the top of the text says that a tool wrote all of it. */
export function hasGeneratedHeader(text: string): boolean {
  const top = text.slice(0, HEADER_CHARACTERS);
  const header = GENERATED_HEADER.exec(top);
  // Only as far as the end of the header's comment.
  const end = header ? header.index + top.slice(header.index).search(/\n(?![ \t]*[/#*;%-])|$/) : 0;
  return header !== null && !ALSO_WRITTEN.test(top.slice(0, end));
}

export function looksMinified(size: number, lineCount: number): boolean {
  return size > 4 * MINIFIED_MEAN_LINE_LENGTH && size / lineCount > MINIFIED_MEAN_LINE_LENGTH;
}
