import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Google's clients would otherwise probe the cloud metadata address.
    env: { METADATA_SERVER_DETECTION: 'none', CLOUDSDK_CORE_CHECK_GCE_METADATA: 'false' },
    globalSetup: ['test/support/global-setup.ts'],
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Loading the SDKs once per worker, not once per file, is most of the suite's speed.
    isolate: false,
    coverage: { include: ['{cli,functions,infra,shared}/**/*.ts'], reporter: ['text-summary', 'html'] },
  },
});
