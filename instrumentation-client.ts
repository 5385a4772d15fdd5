import { config } from 'zod/v4/core';

// Next runs this file before any other. Zod would otherwise try eval, which the content security policy refuses.
config({ jitless: true });
