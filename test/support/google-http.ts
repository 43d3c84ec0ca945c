/** Google over plain HTTP: the metadata server and the OIDC certificates. */
import { createServer, type IncomingMessage, type Server } from 'node:http';

interface Google {
  accessToken: string;
  certificates: Record<string, string>;
}

export function googleHttpServer(google: Google): Server {
  function answer(request: IncomingMessage): [number, object] {
    const path = request.url?.split('?')[0] ?? '';
    if (path === '/oauth2/v1/certs') return [200, google.certificates];
    if (path === '/computeMetadata/v1/instance/service-accounts/default/token') {
      const token = { access_token: google.accessToken, expires_in: 3599, token_type: 'Bearer' };
      return request.headers['metadata-flavor'] === 'Google' ? [200, token] : [403, {}];
    }
    return [404, {}];
  }

  return createServer((request, response) => {
    const [status, body] = answer(request);
    const headers = {
      'content-type': 'application/json',
      'metadata-flavor': 'Google',
      'cache-control': 'public, max-age=21600',
    };
    response.writeHead(status, headers).end(JSON.stringify(body));
  });
}
