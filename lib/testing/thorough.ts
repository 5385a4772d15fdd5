/** Whether to run the variants that an ordinary run leaves out, because another test comes close to each. */
export const isThorough = Boolean(process.env.TEST_THOROUGH);
