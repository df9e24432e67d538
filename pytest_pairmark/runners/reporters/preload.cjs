// Runs before each Node program below a check. It does nothing until a test runner starts.
'use strict';
const { ChildProcess } = require('child_process');
const fs = require('fs');
const Module = require('module');
const mocha = require('./mocha.cjs');
const { Report, addVariables } = require('./report.cjs');

/** Jest and Mocha are known by what they load, so that a tool which wraps them reports too. */
function watchImports() {
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    if (Report.active) return loaded;
    if (request === '@jest/core') return require('./jest.cjs').watch(loaded);
    if (/(^|\/)mocha(\.c?js)?$/.test(request)) mocha.watch(loaded);
    return loaded;
  };
}

/** A package script may set NODE_OPTIONS, and Yarn puts a `node` of its own first on the PATH. */
function passToScripts() {
  const spawn = ChildProcess.prototype.spawn;
  ChildProcess.prototype.spawn = function (options) {
    const pairs = options.envPairs || [];
    if (!Report.active && pairs.some((pair) => pair.startsWith('npm_execpath='))) {
      options.envPairs = addVariables(pairs);
    }
    return spawn.call(this, options);
  };
}

function start() {
  // Node has this since version 22, and checks each entry against its source.
  if (process.env.PAIRMARK_CACHE && Module.enableCompileCache) {
    process.env.NODE_COMPILE_CACHE = process.env.PAIRMARK_CACHE;
    Module.enableCompileCache();
  }
  const script = process.argv[1] || '';
  if (process.execArgv.includes('--test')) {
    require('./node.cjs').runAgainWithReporter();
  } else if (/\/vitest(\.mjs)?$/.test(script)) {
    require('./vitest.cjs').watch(fs.existsSync(script) ? fs.realpathSync(script) : script);
  } else {
    watchImports();
    passToScripts();
  }
}

if (require('worker_threads').isMainThread) start();
