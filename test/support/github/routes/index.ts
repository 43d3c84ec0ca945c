import { ACTIONS_ROUTES } from './actions.ts';
import { APP_ROUTES } from './apps.ts';
import { CHECK_ROUTES } from './checks.ts';
import { COMMENT_ROUTES } from './comments.ts';
import { COMMIT_ROUTES } from './commits.ts';
import { GRAPHQL_ROUTES } from './graphql.ts';
import { ISSUE_ROUTES } from './issues.ts';
import { LABEL_ROUTES } from './labels.ts';
import { PULL_ROUTES } from './pulls.ts';
import { REPOSITORY_ROUTES } from './repositories.ts';
import { REVIEW_ROUTES } from './reviews.ts';
import { SEARCH_ROUTES } from './search.ts';
import { TIMELINE_ROUTES } from './timeline.ts';

/** The first match wins. */
export const ROUTES = [
  ...APP_ROUTES,
  ...ACTIONS_ROUTES,
  ...REPOSITORY_ROUTES,
  ...ISSUE_ROUTES,
  ...COMMENT_ROUTES,
  ...LABEL_ROUTES,
  ...TIMELINE_ROUTES,
  ...PULL_ROUTES,
  ...REVIEW_ROUTES,
  ...CHECK_ROUTES,
  ...SEARCH_ROUTES,
  ...COMMIT_ROUTES,
  ...GRAPHQL_ROUTES,
];
