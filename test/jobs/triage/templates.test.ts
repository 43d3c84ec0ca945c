import { expect, test } from 'vitest';
import { projectInCheckout } from '../../../shared/jobs/triage/project.ts';
import { checkoutWith } from '../../code/support.ts';
import { startTriage } from './setup.ts';

const HINT = 'Explain what went wrong in the renderer.';

test.for(['.github/ISSUE_TEMPLATE.md', '.github/issue_template.md'])(
  "the words of %s are not the reporter's, on GitHub or in a clone",
  async (path) => {
    const files = { [path]: HINT };
    const app = await startTriage({}, { files });
    await app.open({ body: `${HINT}\nA comma in a price.` });

    expect(app.model.requests[0]?.prompt).toContain('A comma in a price.');
    expect(app.model.requests[0]?.prompt).not.toContain(HINT);
    expect((await projectInCheckout(await checkoutWith(files))).templates).toEqual([
      { title: '', lines: [HINT] },
    ]);
  },
);

test('with a template folder, a single template is not read', async () => {
  const files = {
    '.github/ISSUE_TEMPLATE/bug.md': HINT,
    '.github/ISSUE_TEMPLATE.md': 'Unused.',
  };
  const app = await startTriage({}, { files });
  await app.open();

  const paths = app.github.requests.map(({ path }) => decodeURIComponent(path));
  expect(paths.filter((path) => path.endsWith('TEMPLATE.md'))).toEqual([]);
  expect((await projectInCheckout(await checkoutWith(files))).templates).toEqual([
    { title: '', lines: [HINT] },
  ]);
});
