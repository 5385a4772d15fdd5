/** Why a sign-in link let nobody in, by the word that the sign-in page's URL has for it. */
export const LINK_REFUSALS = {
  refused: 'The token in that link is not valid. It may have been cut short, revoked or replaced.',
  unconfirmed: 'The token in that link was restored from a backup, and is disabled until an admin confirms it.',
};
export type LinkRefusal = keyof typeof LINK_REFUSALS;
