/** No server sees a URL's fragment, but the browser has carried it along to the sign-in page. */
export function withFragment(next: string): string {
  return next.includes('#') ? next : next + window.location.hash;
}
