export { maskSecrets, SECRET_MASK } from '../text/secrets.ts';
