# frozen_string_literal: true

module Muster
  # Reads cookbooks' files, and names places in them.
  module Source
    class << self
      # The folders that hold cookbooks, each ending in a slash.
      attr_writer :roots

      # Code and templates that were saved on Windows read as clean ones do.
      def read(path)
        text = File.binread(path).force_encoding(Encoding::UTF_8)
        text = text.byteslice(3..-1) if text.start_with?("\uFEFF")
        text.b.gsub("\r\n", "\n").force_encoding(Encoding::UTF_8)
      end

      # The parser's own message would quote the text, which may hold secrets.
      def read_json(path)
        JSON.parse(read(path), max_nesting: false)
      rescue JSON::ParserError
        raise Chef::Exceptions::ValidationFailed, "#{relative(path)} is not valid JSON"
      end

      def relative(text)
        roots.reduce(text) { |shorter, root| shorter.gsub(root, '') }
      end

      def cookbook_file?(path)
        path.start_with?(*roots)
      end

      # The file and line of the nearest caller that is not the engine.
      def caller_place
        depth = 2
        while (frames = caller_locations(depth, 6)) && !frames.empty?
          frame = frames.find { |candidate| !candidate.path.to_s.start_with?('<', '-e') }
          return [frame.path, frame.lineno] if frame

          depth += 6
        end
      end

      private

      def roots
        @roots ||= []
      end
    end
  end
end
