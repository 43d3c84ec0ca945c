export * from '../text/issue-form.ts';
