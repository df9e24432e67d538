// Reports the events of Mocha's runner, beside its one reporter.
'use strict';
const path = require('path');
const { Report, exitIfLingering, messageOf } = require('./report.cjs');

const watched = new WeakSet();

function watch(Mocha) {
  if (typeof Mocha !== 'function' || !Mocha.prototype || !Mocha.prototype.loadFiles || watched.has(Mocha)) return;
  watched.add(Mocha);
  const { loadFiles, loadFilesAsync, run } = Mocha.prototype;
  let outermost = null; // a test may run a Mocha of its own
  let report = null;
  const broken = []; // the files that did not load

  function isOutermost(mocha) {
    if (!Report.active) [outermost, report] = [mocha, new Report('mocha')];
    return mocha === outermost;
  }

  /** Go on with the next file, unless this one has left a suite open that would swallow its tests. */
  function skipFile(mocha, { file, suitesBefore }, error) {
    report.add({ file, status: 'broken', message: messageOf(error) });
    if (mocha.suite.suites.length > suitesBefore) {
      report.finish();
      throw error;
    }
    console.error(error);
    broken.push(file);
  }

  Mocha.prototype.loadFiles = function (done) {
    if (!isOutermost(this)) return loadFiles.call(this, done);
    for (const each of oneFileAtATime(this)) {
      try {
        loadFiles.call(this);
      } catch (error) {
        skipFile(this, each, error);
      }
    }
    if (done) done();
  };
  if (loadFilesAsync) {
    Mocha.prototype.loadFilesAsync = async function (options) {
      if (!isOutermost(this)) return loadFilesAsync.call(this, options);
      for (const each of oneFileAtATime(this)) {
        await loadFilesAsync.call(this, options).catch((error) => skipFile(this, each, error));
      }
    };
  }
  Mocha.prototype.run = function () {
    const start = () => run.apply(this, arguments);
    if (!isOutermost(this)) return start();
    const runner = runAndReport(report, this, start);
    runner.failures += broken.length; // which is the exit code
    runner.on('end', () => runner.failures && exitIfLingering('mocha'));
    return runner;
  };
}

/** Mocha would stop at the first file that does not load, and so hide the tests of all others. */
function* oneFileAtATime(mocha) {
  const { files } = mocha;
  for (const file of files) {
    mocha.files = [file];
    yield { file: path.resolve(file), suitesBefore: mocha.suite.suites.length };
  }
  mocha.files = files;
}

function runAndReport(report, mocha, start) {
  const suites = allSuites(mocha.suite);
  const declared = suites.flatMap((suite) => suite.tests);
  const focused = suites.flatMap((suite) => [...(suite._onlyTests || []), ...(suite._onlySuites || [])]);
  // `bail` would hide the other tests, and the check fails either way.
  for (const suite of suites) suite.bail(false);

  const runner = start();
  const keys = new Map();
  const ended = new Set();
  let running = null;
  function add(test, status, more) {
    const firstTry = (test.retriedTest && test.retriedTest()) || test;
    if (!keys.has(firstTry)) keys.set(firstTry, String(keys.size));
    report.add({ key: keys.get(firstTry), ...describe(test), status, ...more });
    return firstTry;
  }
  function end(test, status, more) {
    const firstTry = add(test, status, more);
    if (test.type === 'test') ended.add(firstTry);
    running = null;
  }
  // A parallel run tells of a file's tests only when all of them have ended.
  if (!mocha.options.parallel) {
    runner.on('test', (test) => add((running = test), 'failed', { message: 'the run ended during this test' }));
  }
  runner.on('pass', (test) => end(test, 'passed'));
  runner.on('pending', (test) => end(test, 'skipped'));
  runner.on('fail', (test, error) => {
    const message = messageOf(error);
    if (test.type === 'hook' && running) end(running, 'failed', { message });
    end(test, test.type === 'test' ? 'failed' : 'broken', { message });
  });
  // A suite may call `process.exit` in its last hook.
  runner.on('test end', () => declared.length === ended.size && report.finish());
  runner.on('end', () => {
    const shutOut = focused.length ? declared.filter((test) => !ended.has(test)) : [];
    for (const test of shutOut) add(test, 'skipped', { skipped_from: focused[0].file });
    report.finish();
  });
  return runner;
}

function allSuites(suite) {
  return [suite, ...suite.suites.flatMap(allSuites)];
}

function describe(test) {
  const { createHash } = require('crypto');
  // Mocha keeps no line numbers, but the tests that one loop makes have the same code.
  const definition = test.body ? createHash('sha256').update(test.body).digest('hex').slice(0, 12) : null;
  return { file: test.file || (test.parent && test.parent.file), titles: titlesOf(test), definition };
}

/** Mocha has `titlePath` only from version 4 on. */
function titlesOf(node) {
  if (node.titlePath) return node.titlePath();
  return node.parent ? [...titlesOf(node.parent), node.title] : [];
}

module.exports = { watch };
