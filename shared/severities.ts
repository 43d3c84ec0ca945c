/** Of a review's findings, the gravest first. It imports nothing, since `--help` loads it. */
export const SEVERITIES = ['critical', 'warning', 'suggestion'] as const;
