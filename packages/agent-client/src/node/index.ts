export { cohabitHome, loadLocalKey, localKeyFile, type LocalKey } from './local-key.js';
export { mintToken, type MintOptions } from './mint-token.js';
