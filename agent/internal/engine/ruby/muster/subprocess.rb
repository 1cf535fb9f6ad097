# frozen_string_literal: true

module Muster
  # A child process whose input is fed, and whose two outputs are collected, until it exits.
  class Subprocess
    GRACE_SECONDS = 3
    POLL_SECONDS = 0.05

    def initialize(variables, words, options)
      input, @input = IO.pipe
      @stdout, stdout = IO.pipe
      @stderr, stderr = IO.pipe
      @waiter = Process.detach(Process.spawn(variables, *words, options.merge(in: input, out: stdout, err: stderr, pgroup: true)))
    ensure
      [input, stdout, stderr].compact.each(&:close)
    end

    # Each output is a list of things that take <<. Returns the status, or nil if the time ran out.
    def run(input, seconds, stdout, stderr)
      feeder = Thread.new { feed(input) }
      @sinks = { @stdout => stdout.compact, @stderr => stderr.compact }
      deadline = now + seconds
      # The end is the child's own, since a daemon that it leaves may hold the pipes for ever.
      @sinks.empty? ? @waiter.join(POLL_SECONDS) : collect(POLL_SECONDS) while @waiter.alive? && now < deadline
      return stop if @waiter.alive?

      collect(0)
      @waiter.value
    ensure
      feeder.kill.join
      [@input, @stdout, @stderr].each(&:close)
    end

    private

    def now
      Process.clock_gettime(Process::CLOCK_MONOTONIC)
    end

    def feed(input)
      @input.write(input)
      @input.close
    rescue Errno::EPIPE
      nil # a command need not read its input
    end

    # One read takes all that a pipe can hold.
    def collect(wait)
      ready, = IO.select(@sinks.keys, nil, nil, wait)
      Array(ready).each do |pipe|
        data = pipe.read_nonblock(1 << 20, exception: false)
        @sinks.delete(pipe) if data.nil?
        @sinks[pipe].each { |sink| sink << data.force_encoding(Encoding::UTF_8) } if data.is_a?(String)
      end
    end

    def stop
      %w[TERM KILL].each do |signal|
        Process.kill(signal, -@waiter.pid)
        @waiter.join(GRACE_SECONDS)
      end
      nil
    rescue Errno::ESRCH
      nil
    end
  end
end
