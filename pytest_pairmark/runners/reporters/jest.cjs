// Reports what Jest's `runCLI` returns, which is what `jest --json` prints.
'use strict';
const { Report, exitIfLingering } = require('./report.cjs');

function watch(core) {
  async function runCLI(argv, projects) {
    if (Report.active) return core.runCLI(argv, projects);
    const report = new Report('jest');
    // `bail` would hide the other tests, and the check fails either way.
    const outcome = await core.runCLI({ ...argv, bail: 0, testLocationInResults: true }, projects);
    const project = (file) => (file.displayName ? file.displayName.name : '');
    const files = [...outcome.results.testResults].sort((a, b) => project(a).localeCompare(project(b)));
    for (const file of files) addFile(report, file);
    report.finish();
    Report.active = false;
    if (!outcome.results.success) exitIfLingering('jest');
    return outcome;
  }
  return new Proxy(core, { get: (target, name) => (name === 'runCLI' ? runCLI : target[name]) });
}

function addFile(report, { testFilePath: file, testResults, testExecError, failureMessage }) {
  for (const test of testResults) {
    report.add({
      file,
      titles: [...test.ancestorTitles, test.title],
      status: test.status === 'passed' || test.status === 'failed' ? test.status : 'skipped',
      message: test.status === 'failed' ? test.failureMessages[0] : '',
      definition: test.location ? `${test.location.line}:${test.location.column}` : null,
    });
  }
  if (testExecError) {
    const titles = testResults.length ? ['(after the tests)'] : [];
    report.add({ file, titles, status: 'broken', message: testExecError.message || failureMessage });
  }
}

module.exports = { watch };
