// A reporter for `node --test`, and the way to add it to a run that has already started.
'use strict';
const { spawnSync } = require('child_process');
const path = require('path');
const { fileURLToPath } = require('url');
const { Report, messageOf, removeVariables } = require('./report.cjs');

async function* reporter(events) {
  const report = new Report('node');
  const titles = [];
  // A file whose process exits 0 before its tests have ended counts as passed.
  const unfinished = new Set();
  for await (const { type, data } of events) {
    const place = data && `${data.file}:${data.line}:${data.column}:${data.name}`;
    if (type === 'test:enqueue' && data.file && !standsForItsFile(data)) unfinished.add(place);
    if (type === 'test:start') titles[data.nesting] = data.name;
    if (type === 'test:pass' || type === 'test:fail') {
      unfinished.delete(place);
      addResult(report, data, [...titles.slice(0, data.nesting), data.name], type === 'test:fail');
    }
  }
  if (!unfinished.size) report.finish();
}

function fileOf(data) {
  return data.file && data.file.startsWith('file:') ? fileURLToPath(data.file) : data.file;
}

function standsForItsFile(data) {
  return data.nesting === 0 && path.resolve(data.name) === fileOf(data);
}

function addResult(report, data, titles, failed) {
  const file = fileOf(data);
  const { error = {}, type } = data.details;
  const message = failed ? messageOf(error.cause || error) : '';
  const definition = `${data.line}:${data.column}`;
  if (standsForItsFile(data)) {
    // Node lists a file as a test where it ran none, and calls it passed if it exited 0.
    if (failed) report.add({ file, status: 'broken', message });
  } else if (data.skip !== undefined || data.todo !== undefined) {
    report.add({ file, titles, status: 'skipped', definition });
  } else if (type !== 'suite') {
    report.add({ file, titles, status: failed ? 'failed' : 'passed', message, definition });
  } else if (failed && error.failureType !== 'subtestsFailed') {
    report.add({ file, titles: [...titles, '(hook)'], status: 'broken', message });
  }
}

/** Node has read its options by now, so the same command runs again with one more reporter. */
function runAgainWithReporter() {
  const [major] = process.versions.node.split('.').map(Number);
  if (major < 20) return;
  removeVariables();
  const given = [...(process.env.NODE_OPTIONS || '').split(' '), ...process.execArgv];
  const has = (option) => given.some((word) => word.split('=')[0] === option);
  const options = [...process.execArgv];
  // Naming one reporter takes away the default one, and each must have a destination.
  if (!has('--test-reporter')) options.push(`--test-reporter=${major < 23 ? 'tap' : 'spec'}`);
  if (!has('--test-reporter-destination')) options.push('--test-reporter-destination=stdout');
  options.push(`--test-reporter=${__filename}`, '--test-reporter-destination=stdout');
  const { status } = spawnSync(process.execPath, [...options, ...process.argv.slice(1)], { stdio: 'inherit' });
  process.exit(status === null ? 1 : status);
}

module.exports = Object.assign(reporter, { runAgainWithReporter });
