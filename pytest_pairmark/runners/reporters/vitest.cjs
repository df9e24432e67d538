// Reports the tasks of Vitest's state. `--reporter` would replace the reporters of the project's config.
'use strict';
const fs = require('fs');
const path = require('path');
const { pathToFileURL } = require('url');
const { Report, messageOf } = require('./report.cjs');

function watch(script) {
  const dist = path.join(path.dirname(script), 'dist');
  if (!fs.existsSync(dist)) return;
  // Wait for Node to set up its module loader, with the hooks of Plug'n'Play.
  const load = (file, then) => setImmediate(() => import(pathToFileURL(file)).then(then, () => {}));
  const { version } = require(path.join(dist, '..', 'package.json'));
  if (parseInt(version, 10) < 3) {
    load(path.join(dist, 'reporters.js'), watchReporters);
    return;
  }
  // The package exports its `Vitest` class only as a type, so it is taken from the file that defines it.
  for (const name of fs.readdirSync(path.join(dist, 'chunks'))) {
    if (/^cli-api\..*\.js$/.test(name)) load(path.join(dist, 'chunks', name), watchClass);
  }
}

function watchClass(exported) {
  const Vitest = Object.values(exported).find((each) => typeof each === 'function' && each.name === 'Vitest');
  if (!Vitest) return;
  const start = Vitest.prototype.start;
  Vitest.prototype.start = async function () {
    if (Report.active) return start.apply(this, arguments);
    const report = startReport(this);
    try {
      return await start.apply(this, arguments);
    } finally {
      addRun(report, this);
    }
  };
}

/** Before version 3 no file exports that class, so any built-in reporter brings ours along. */
function watchReporters(exported) {
  let report = null;
  let joined = false;
  for (const { prototype } of Object.values(exported)) {
    const onInit = prototype && prototype.onInit;
    if (!onInit) continue;
    prototype.onInit = function (vitest) {
      if (!joined) {
        joined = true;
        vitest.reporters.push({
          onPathsCollected: () => void (report = report || startReport(vitest)),
          onFinished: () => report && addRun(report, vitest),
        });
      }
      return onInit.apply(this, arguments);
    };
  }
}

function startReport(vitest) {
  for (const { config } of [vitest, ...vitest.projects]) {
    config.bail = 0; // it would hide the other tests, and the check fails either way
    config.includeTaskLocation = true;
  }
  return new Report('vitest');
}

function addRun(report, vitest) {
  const project = (file) => file.projectName || '';
  const files = vitest.state.getFiles().sort((a, b) => project(a).localeCompare(project(b)));
  for (const file of files) addTask(report, file.filepath, file, []);
  const [error] = vitest.state.getUnhandledErrors();
  if (error && !vitest.config.dangerouslyIgnoreUnhandledErrors) {
    report.add({ titles: ['(unhandled error)'], status: 'broken', message: messageOf(error) });
  }
  report.finish();
}

function addTask(report, file, task, titles) {
  const { state, errors = [] } = task.result || {};
  const message = state === 'fail' ? messageOf(errors[0]) : '';
  if (task.type !== 'suite') {
    const status = { pass: 'passed', fail: 'failed' }[state] || 'skipped';
    const definition = task.location ? `${task.location.line}:${task.location.column}` : null;
    report.add({ file, titles, status, message, definition });
    return;
  }
  for (const child of task.tasks) addTask(report, file, child, [...titles, child.name]);
  if (state === 'fail' && errors.length) {
    const didNotLoad = !titles.length && !task.tasks.length;
    report.add({ file, titles: didNotLoad ? [] : [...titles, '(hook)'], status: 'broken', message });
  }
}

module.exports = { watch };
