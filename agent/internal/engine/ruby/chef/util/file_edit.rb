# frozen_string_literal: true

class Chef
  module Util
    # Edits a file's lines in memory. write_file saves them, and keeps the old file as NAME.old.
    class FileEdit
      def initialize(path)
        raise ArgumentError, "#{path} cannot be edited, because it does not exist" unless File.file?(path)

        @path = path
        @lines = File.readlines(path)
        @pending = @written = false
      end

      def search_file_replace_line(pattern, text)
        edit(pattern) { line_of(text) }
      end

      def search_file_replace(pattern, text)
        edit(pattern) { |line| line.valid_encoding? ? line.gsub(Regexp.new(pattern), text) : replace_around_bytes(line, pattern, text) }
      end

      def search_file_delete_line(pattern)
        edit(pattern) { [] }
      end

      def search_file_delete(pattern)
        search_file_replace(pattern, '')
      end

      def insert_line_after_match(pattern, text)
        edit(pattern) { |line| [line_of(line), line_of(text)] }
      end

      def insert_line_if_no_match(pattern, text)
        found = @lines.any? { |line| Regexp.new(pattern).match?(line.scrub) }
        @lines = @lines.map { |line| line_of(line) } << line_of(text) unless found
        @pending = true if !found || Muster::Dialect[:file_edit_saves_unchanged]
      end

      def unwritten_changes?
        @pending
      end

      def file_edited?
        @written || @pending
      end

      # The file is written in place, so that it keeps its links, and may be a mount such as /etc/hosts.
      def write_file
        return false unless @pending

        FileUtils.cp(@path, "#{@path}.old", preserve: true)
        File.open(@path, 'w') { |file| @lines.each { |line| file.write(line_of(line)) } }
        @pending = false
        @written = true
      end

      private

      # A pattern cannot be tried on bytes that are not UTF-8, so each is a private character for that time.
      def replace_around_bytes(line, pattern, text)
        masked = line.scrub { |bytes| bytes.bytes.map { |byte| 0x10FF00 + byte }.pack('U*') }.gsub(Regexp.new(pattern), text)
        masked.b.gsub(/\xF4\x8F[\xBE\xBF]./n) { |stand_in| (stand_in.unpack1('U') - 0x10FF00).chr }.force_encoding(Encoding::UTF_8)
      end

      def line_of(text)
        text.end_with?("\n") ? text : "#{text}\n"
      end

      def edit(pattern)
        pattern = Regexp.new(pattern)
        @lines = @lines.flat_map do |line|
          next line unless pattern.match?(line.scrub)

          @pending = true
          yield line
        end
      end
    end
  end
end
