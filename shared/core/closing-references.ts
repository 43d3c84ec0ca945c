export * from '../text/closing-references.ts';
export { ownWords } from '../text/markdown.ts';
