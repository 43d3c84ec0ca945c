/** Requests within one repository. A route is GitHub's own, less its `/repos/{owner}/{repo}` prefix. */
import type { Endpoints, RequestParameters } from '@octokit/types';
import type { RepositoryClient } from './repository.ts';

type Routes = {
  [
    Full in keyof Endpoints as Full extends `${infer Method} /repos/{owner}/{repo}/${infer Path}`
      ? `${Method} /${Path}`
      : never
  ]: Endpoints[Full];
};
export type Route = keyof Routes;
export type Reply<R extends Route> = Routes[R]['response'];
export type Fields<R extends Route, Known extends string = never> = RequestParameters &
  Omit<Routes[R]['parameters'], 'owner' | 'repo' | Known>;

/** The most that GitHub lists on a page. */
export const PAGE_SIZE = 100;

const fullRoute = (route: Route): string => route.replace(' ', ' /repos/{owner}/{repo}');

export function request<R extends Route>(github: RepositoryClient, route: R, fields: Fields<R>) {
  return github.api.request(fullRoute(route), { ...github.address, ...fields }) as Promise<Reply<R>>;
}

/** Every page of a list. */
export function requestAll<R extends Route>(github: RepositoryClient, route: R, fields: Fields<R>) {
  const query = { ...github.address, per_page: PAGE_SIZE, ...fields };
  return github.api.paginate(fullRoute(route), query) as Promise<Reply<R>['data']>;
}

export function nextLink(header: string | undefined): string | undefined {
  return /<([^<>]+)>;\s*rel="next"/.exec(header ?? '')?.[1];
}

/** The first page of a list, or the one that `link` leads to. Deep pages cannot be asked for by number. */
export async function requestPage<R extends Route>(
  github: RepositoryClient,
  route: R,
  fields: Fields<R>,
  link?: string,
) {
  const first = () => request(github, route, { per_page: PAGE_SIZE, ...fields });
  const { data, headers } = await (link ? github.api.request(`GET ${link}`) : first());
  return { data: data as Reply<R>['data'], headers, next: nextLink(headers.link) };
}
