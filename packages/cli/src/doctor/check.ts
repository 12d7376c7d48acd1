export interface Check {
  name: 'key' | 'port' | 'bridge' | 'version' | 'apps';
  status: 'ok' | 'warn' | 'fail';
  finding: string;
  /** Present unless the status is `ok`. */
  fix?: string;
}

export function ok(name: Check['name'], finding: string): Check {
  return { name, status: 'ok', finding };
}

export function warn(name: Check['name'], finding: string, fix: string): Check {
  return { name, status: 'warn', finding, fix };
}

export function fail(name: Check['name'], finding: string, fix: string): Check {
  return { name, status: 'fail', finding, fix };
}
