import { auditLabels, namesLabels } from '../../shared/config/audit.ts';
import { configFrom, parseFiles } from '../../shared/config/load.ts';
import { formatProblem } from '../../shared/config/problems.ts';
import { failed, ok, warning, type Finding } from '../../shared/core/check.ts';
import { findOwnFile, findSharedFile } from '../../shared/github/config-files.ts';
import { readLabelNames } from '../../shared/github/reads.ts';
import type { RepositoryClient } from '../../shared/github/repository.ts';

/** For `doctor`: the configuration on the default branch, as these credentials see it. */
export async function examineConfig(github: RepositoryClient): Promise<Finding> {
  const [own, { file: shared }] = await Promise.all([findOwnFile(github), findSharedFile(github)]);
  const { mode } = configFrom({ own, shared });
  const { settings } = parseFiles({ own, shared });
  const remarks = namesLabels(settings) ? auditLabels(settings, await readLabelNames(github)) : [];
  if (remarks.length > 0)
    return (remarks.some(({ isFatal }) => isFatal) ? failed : warning)(remarks.map(formatProblem).join('\n'));
  return ok(`valid${mode === 'shadow' ? ', in shadow mode' : ''}${shared ? `, with ${shared.path}` : ''}`);
}
