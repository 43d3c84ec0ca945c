import { expect, test } from 'vitest';
import { fileKindOf, type FileKind } from '../../shared/code/file-kinds.ts';

const PATHS: Record<FileKind, string> = {
  source:
    'src/latest.ts src/contest.py web/test/client.py src/main/java/a/test/Runner.java lib/spec.rb src/inspect.go docs/conf.py src/dist/mod.rs dist/release.sh src/code_gen.py src/vendor/invoice.ts app/pods/user.js',
  test: 'test/a.js a/tests/data.json a_test.go test_a.py a.spec.tsx src/test/java/A.java FooTests.cs spec/a_spec.rb a/__snapshots__/a.snap',
  docs: 'README.md docs/intro.txt CHANGELOG guide.rst',
  workflow: '.github/workflows/test.yml .gitlab-ci.yml',
  config: 'package.json Dockerfile .eslintrc docs/requirements.txt pyproject.toml',
  translation: 'locale/de/app.po',
  lockfile: 'package-lock.json a/Cargo.lock go.sum pnpm-lock.yaml',
  generated: 'dist/a.js a.min.js a.pb.go a_pb2.py a.js.map',
  vendored: 'vendor/a.go web/node_modules/a/index.js third_party/a.c',
  binary: 'logo.PNG a.woff2',
  other: 'templates/index.html data.csv',
};

test.for(Object.entries(PATHS))('knows %s files', ([kind, paths]) => {
  expect(paths.split(' ').filter((path) => fileKindOf(path) !== kind)).toEqual([]);
});
