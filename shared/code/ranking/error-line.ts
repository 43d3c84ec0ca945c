/** A line that says something went wrong. */
export const ERROR_LINE =
  /error|exception|warn|panic|fatal|fail|cannot|can't|could ?n[o']t|unable|invalid|unexpected|unknown|not (found|allowed|supported)|denied|refused|\berr\b|throw|crash/i;
