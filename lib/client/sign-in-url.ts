export const SIGN_IN_PATH = '/sign-in';
const HOME_PATH = '/database/replication';
const PLACEHOLDER_ORIGIN = 'http://tailrace.invalid';

export function signInUrl(next: string): string {
  return `${SIGN_IN_PATH}?${new URLSearchParams({ next }).toString()}`;
}

/** Where to go after signing in. Anyone can write `next`, so it may only lead to a page of this site. */
export function returnPath(next: string | undefined): string {
  if (!next?.startsWith('/') || !URL.canParse(next, PLACEHOLDER_ORIGIN)) return HOME_PATH;
  const { origin, pathname, search } = new URL(next, PLACEHOLDER_ORIGIN);
  const isOurs = origin === PLACEHOLDER_ORIGIN && !pathname.startsWith('//') && pathname !== SIGN_IN_PATH;
  return isOurs ? pathname + search : HOME_PATH;
}
