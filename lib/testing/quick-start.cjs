// Runs the `bundle.js` beside it. The tests start several hundred such processes, most of which live for a second or
// two and would spend half of their time compiling. So the first compiles every function, and leaves that for the rest.
const { existsSync, readFileSync, renameSync, writeFileSync } = process.getBuiltinModule('node:fs');
const { setFlagsFromString } = process.getBuiltinModule('node:v8');
const { Script } = process.getBuiltinModule('node:vm');

const filename = `${__dirname}/bundle.js`;
const source = `(function (require, module, exports) {${readFileSync(filename, 'utf8')}\n})`;
const cache = `${filename}.cache`;

if (!existsSync(cache)) {
  setFlagsFromString('--no-lazy');
  const compiled = new Script(source, { filename });
  setFlagsFromString('--lazy');
  writeFileSync(`${cache}.${process.pid}`, compiled.createCachedData());
  renameSync(`${cache}.${process.pid}`, cache);
}

// Node.js 20 has none, and `pg` then loads all of `fetch` to find out where it is running.
globalThis.navigator ??= { userAgent: 'Node.js' };

new Script(source, { filename, cachedData: readFileSync(cache) }).runInThisContext()(require, module, exports);

// It lives too briefly for the optimizing compiler to pay. This comes last, because V8 refuses code that was compiled
// under other flags, and Node.js's own modules come compiled.
setFlagsFromString('--no-opt');
