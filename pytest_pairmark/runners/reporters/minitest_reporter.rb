# Loaded into each Ruby below a check. It does nothing until Minitest runs, or a test file fails to load.
module PairmarkMinitest
  FOLDER = File.expand_path("..", __dir__)
  TEST_FILE = %r{(_test|_spec|/test_[^/]*)\.rb\z}
  LONGEST_MESSAGE = 2000
  PIECE = 400 # no pipe splits a write of up to 512 bytes

  # One run's report. While it lasts, a runner that one of its tests starts is left alone.
  class Report
    class << self
      attr_accessor :started
    end

    def initialize
      require "json" # only now, when Bundler has chosen its version
      Report.started = true
      @lock = Mutex.new
      @name = "minitest-#{Time.now.to_f}-#{Process.pid}"
      @pipe = File.open("#{FOLDER}/pipe", "wb")
      @pipe.sync = true
      add(started: true)
      JSON.parse(File.read("#{FOLDER}/added.json")).each do |name, (text, separator)|
        rest = "#{separator}#{ENV[name]}#{separator}".sub("#{separator}#{text}#{separator}", separator)
        ENV[name] = rest.size > 2 ? rest[1..-2] : nil
      end
    end

    def add(test)
      texts = test.transform_values do |value|
        value.is_a?(String) ? value.dup.force_encoding("UTF-8").scrub : value
      end
      pieces = [*JSON.generate(texts).b.scan(/.{1,#{PIECE}}/mn), ""]
      @lock.synchronize { pieces.each { |piece| @pipe.write("#{@name} ".b + piece + "\n") } }
    end
  end

  # What Minitest asks of a reporter.
  class Reporter
    attr_accessor :io

    def initialize(report)
      @report = report
      @places = {}
    end

    def prerecord(suite, name)
      file, line = suite.instance_method(name).source_location
      # A test that a shared module defines belongs to the file of its class.
      own, = class_location(suite) unless suite.instance_method(name).owner == suite
      definition = "#{File.basename(file)}:#{line}"
      @places[[suite.name, name]] = { file: File.expand_path(own || file), definition: definition }
      add(suite.name, name, status: "failed", message: "the run ended during this test")
    end

    def record(result)
      failure = result.failure
      if result.skipped?
        file = File.expand_path(failure.location.sub(/:\d+\z/, ""))
        add(result.klass, result.name, status: "skipped", skipped_from: file)
      elsif failure
        add(result.klass, result.name, status: "failed", message: failure.message[0, LONGEST_MESSAGE])
      else
        add(result.klass, result.name, status: "passed")
      end
    end

    def start; end

    def report; end

    def passed?
      true
    end

    private

    def class_location(suite)
      Object.const_source_location(suite.name)
    rescue NameError # a `describe` block is a class without a constant
      nil
    end

    def add(suite, name, outcome)
      # A spec's number would change with any test that is added above it.
      title = name.sub(/\Atest_\d{4}_/, "")
      test = { key: "#{suite}##{name}", name: "#{suite}::#{title}" }
      @report.add(test.merge(@places.fetch([suite, name], {}), outcome))
    end
  end

  # Prepended to Minitest's own methods.
  module Run
    def run(*)
      return super if @pairmark_report

      @pairmark_report = Report.new
      super.tap { @pairmark_report.add(finished: true) }
    end

    def init_plugins(*)
      super.tap { reporter << Reporter.new(@pairmark_report) }
    end
  end

  watcher = TracePoint.new(:end) do |point|
    if defined?(::Minitest) && ::Minitest.equal?(point.self) && ::Minitest.respond_to?(:init_plugins)
      watcher.disable
      ::Minitest.singleton_class.prepend(Run)
    end
  end
  watcher.enable

  # An error while test files load ends the process before Minitest runs.
  at_exit do
    error = $!
    next if Report.started || error.nil? || error.is_a?(SystemExit)

    files = [error.message[/\A.*?\.rb/], *error.backtrace_locations&.map(&:path)]
    file = files.compact.grep(TEST_FILE).last
    next unless file

    report = Report.new
    report.add(file: File.expand_path(file), status: "broken", message: error.message[0, LONGEST_MESSAGE])
    report.add(finished: true)
  end
end
