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
        edit(pattern) { |line| line.gsub(Regexp.new(pattern), text) }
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
