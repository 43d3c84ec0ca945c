version: 2
updates:
  - package-ecosystem: npm
    directory: /
    schedule:
      interval: weekly
    versioning-strategy: increase
    groups:
      minor-and-patch:
        update-types: [minor, patch]
    # Their next major versions no longer run on Node 20.
    ignore:
      - { dependency-name: '@google-cloud/firestore', update-types: ['version-update:semver-major'] }
      - { dependency-name: '@google-cloud/tasks', update-types: ['version-update:semver-major'] }
      - { dependency-name: '@google/genai', update-types: ['version-update:semver-major'] }
      - { dependency-name: '@photostructure/sqlite', update-types: ['version-update:semver-major'] }
      - { dependency-name: '@secretlint/*', update-types: ['version-update:semver-major'] }
      - { dependency-name: '@types/node', update-types: ['version-update:semver-major'] }
      - { dependency-name: '*vitest*', update-types: ['version-update:semver-major'] }
      - { dependency-name: commander, update-types: ['version-update:semver-major'] }
      - { dependency-name: openai, update-types: ['version-update:semver-major'] }
  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: monthly
  - package-ecosystem: docker
    directory: /
    schedule:
      interval: monthly
