export function placeOf({ file, line }: { file: string; line?: number | null }): string {
  return line ? `${file}:${line}` : file;
}
