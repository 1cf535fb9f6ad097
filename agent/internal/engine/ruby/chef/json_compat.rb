# frozen_string_literal: true

class Chef
  # JSON, under Chef's name for it.
  class JSONCompat
    class << self
      def parse(text, options = {})
        JSON.parse(text, { max_nesting: false }.merge(options))
      rescue JSON::ParserError
        raise Chef::Exceptions::JSON::ParseError, 'the text is not valid JSON' # the parser's message would quote it
      end
      alias from_json parse

      def to_json(value, _options = nil)
        JSON.generate(value)
      end

      def to_json_pretty(value, _options = nil)
        JSON.pretty_generate(value)
      end
    end
  end
end
