# frozen_string_literal: true

module Muster
  # Turns an exception into what a user needs: a message, the resource, and the place in the cookbooks.
  class Failure
    PLACE = /\A(.+?):(\d+)(?::|\z)/.freeze

    # Notes which resource an error belongs to. The innermost is kept.
    def self.blame(error, resource, place = nil)
      return error if error.frozen? || error.instance_variable_defined?(:@muster_blame)

      error.instance_variable_set(:@muster_blame, [resource, place])
      error
    end

    # Whether a file, program, library or account was missing. In a why-run, nothing has made those that a real run would.
    def self.for_want_of_something?(error)
      error.is_a?(Errno::ENOENT) || error.is_a?(LoadError) || error.message.b.match?(/(\Acan't find|there is no) (user|group) (for|")/)
    end

    def initialize(error)
      @error = error
      @resource, @place = error.instance_variable_get(:@muster_blame) if error.instance_variable_defined?(:@muster_blame)
    end

    def to_h
      file, line = place
      { message: message, resource: @resource && readable(@resource.display_name), file: file && Source.relative(file), line: line.to_i }
    end

    def to_s
      facts = to_h
      [facts[:file] && "#{facts[:file]}:#{facts[:line]}", facts[:resource], facts[:message]].compact.join(': ')
    end

    private

    def message
      return text if @error.is_a?(Host::Refusal)
      return "#{@error.class} (the message is hidden, because the resource is sensitive)" if @resource&.sensitive
      return "the recipe called exit, with status #{@error.status}" if @error.is_a?(SystemExit) && text == 'exit'
      return text if @error.is_a?(SystemExit) || @error.class.name.to_s.start_with?('Chef::Exceptions::')

      (MetadataGems.explain(@error) if @error.is_a?(LoadError)) || "#{text} (#{@error.class})#{syntax_hint}"
    end

    def syntax_hint
      theirs = Dialect[:chefs_ruby]
      "; Chef had Ruby #{theirs}, and this is #{RUBY_VERSION}" if @error.is_a?(SyntaxError) && theirs > RUBY_VERSION
    end

    def text
      text = Source.relative(readable(@error.message.to_s)).strip
      # Before 3.4, Ruby quotes the receiver, which may be a secret.
      @error.is_a?(NameError) ? text.sub(/ for (?!nil:).*:([A-Z]\w*)\z/m, ' for an instance of \1') : text
    end

    def readable(text)
      text.dup.force_encoding(Encoding::UTF_8).scrub
    end

    def place
      return @place if @place
      return @resource.declared_at if @resource&.declared_at && @error.is_a?(Host::Refusal)

      places = frames
      places.find { |file, _| Source.cookbook_file?(file) } || @resource&.declared_at ||
        places.find { |file, _| !file.start_with?('<', '-e') }
    end

    def frames
      lines = Array(@error.backtrace)
      lines = [@error.message.scrub.lines.first.to_s, *lines] if @error.is_a?(SyntaxError)
      lines.map { |line| PLACE.match(line.scrub) }.compact.map(&:captures)
    end
  end
end
