export const SIGN_IN_PATH = '/sign-in';

export function signInUrl(next: string): string {
  return `${SIGN_IN_PATH}?${new URLSearchParams({ next }).toString()}`;
}
