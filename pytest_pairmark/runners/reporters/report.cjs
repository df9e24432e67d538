// What the JavaScript reporters share: the report, and the variables that brought them here.
'use strict';
// Tests may replace these while they run.
const { openSync, writeSync } = require('fs');
const { stringify } = JSON;
const { setTimeout } = require('timers');
const path = require('path');

// By variable: the text that pairmark added to it, and what separates its parts.
const ADDED = require('../added.json');
const LONGEST_MESSAGE = 2000;
const LINGER_MS = 10000; // for teardown and other reporters
const PIECE = 400; // no pipe splits a write of up to 512 bytes

/** One run of a runner. While it lasts, a runner that one of its tests starts is left alone. */
class Report {
  constructor(runner) {
    this.name = `${runner}-${Date.now()}-${process.pid}`;
    this.pipe = openSync(path.join(__dirname, '..', 'pipe'), 'w');
    this.send({ started: true });
    removeVariables();
    Report.active = true;
  }

  /** `titles` go from the outermost suite to the test. A whole file has none. */
  add({ titles = [], message = '', ...test }) {
    const said = String(message).split(/\n\s+at /)[0].slice(0, LONGEST_MESSAGE);
    this.send({ ...test, name: titles.join(' > '), message: said });
  }

  /** Say that the runner got to the end of its tests. */
  finish() {
    this.send({ finished: true });
  }

  send(line) {
    const text = Buffer.from(stringify(line));
    // The last piece is empty.
    for (let start = 0; start < text.length + PIECE; start += PIECE) {
      const parts = [Buffer.from(`${this.name} `), text.subarray(start, start + PIECE), Buffer.from('\n')];
      writeSync(this.pipe, Buffer.concat(parts));
    }
  }
}

/** A failed test may leave a server open, and the runner's command would then wait until the check times out. */
function exitIfLingering(runner) {
  const isItsCommand = (process.argv[1] || '').split('/').includes(runner); // another tool may have more to do
  if (isItsCommand) setTimeout(() => process.exit(1), LINGER_MS).unref();
}

function without(value, text, separator) {
  return value.split(text + separator).join('').split(separator + text).join('').split(text).join('');
}

function removeVariables() {
  for (const [name, [text, separator]] of Object.entries(ADDED)) {
    if (!(process.env[name] || '').includes(text)) continue;
    process.env[name] = without(process.env[name], text, separator);
    if (!process.env[name]) delete process.env[name];
  }
}

/** These `NAME=value` pairs, with ours first in PATH and last in NODE_OPTIONS. */
function addVariables(pairs) {
  const valueOf = (name) => (pairs.find((pair) => pair.startsWith(`${name}=`)) || '').slice(name.length + 1);
  const paths = [ADDED.PATH[0], without(valueOf('PATH'), ...ADDED.PATH)];
  const options = [without(valueOf('NODE_OPTIONS'), ...ADDED.NODE_OPTIONS), ADDED.NODE_OPTIONS[0]];
  return [
    ...pairs.filter((pair) => !/^(PATH|NODE_OPTIONS)=/.test(pair)),
    `PATH=${paths.filter(Boolean).join(':')}`,
    `NODE_OPTIONS=${options.filter(Boolean).join(' ')}`,
  ];
}

/** An error's message, with the two values where an assertion library keeps them apart. */
function messageOf(error) {
  // Vitest's copy of an error has no prototype, and so cannot be turned into text itself.
  const isObject = error !== null && typeof error === 'object';
  const message = String((isObject ? error.message || error.name : error) || '');
  const compares = error && error.expected !== undefined && error.actual !== undefined;
  if (!compares || message.includes('\n')) return message;
  const { inspect } = require('util');
  const shown = (value) => (typeof value === 'string' ? value : inspect(value));
  return `${message}\nexpected: ${shown(error.expected)}\ngot: ${shown(error.actual)}`;
}

module.exports = { Report, addVariables, exitIfLingering, messageOf, removeVariables };
