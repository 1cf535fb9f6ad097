# frozen_string_literal: true

module Muster
  # Compiles a template to Ruby by Erubis's rules, which differ from ERB's in what they trim.
  # The Ruby has each piece on its line of the template, so errors name the right one.
  class ErbCompiler
    TAG = /(^[ \t]*)?<%(==|[=\-#%])?(.*?)([-=])?%>([ \t]*\r?\n)?/m.freeze
    ENTITIES = { '&' => '&amp;', '<' => '&lt;', '>' => '&gt;', '"' => '&quot;', "'" => '&#039;' }.freeze

    def self.compile(template)
      (@compiled ||= {})[template] ||= new.compile(template)
    end

    def self.escape(value)
      value.to_s.gsub(/[&<>"']/, ENTITIES)
    end

    def compile(template)
      @ruby = +"_buf = ''.dup;"
      # Bytes that are not UTF-8 pass through as they are.
      rest = template.b
      while (tag = TAG.match(rest))
        text(tag.pre_match)
        # The start of what is left is the start of a line only if a newline came before it.
        add_tag(tag, tag.begin(0) > 0 || !@mid_line)
        @mid_line = tag[5].nil?
        rest = tag.post_match
      end
      text(rest)
      (@ruby << "\n_buf").force_encoding(Encoding::UTF_8)
    end

    private

    def add_tag(tag, may_start_line)
      indent, kind, code, trim, newline = tag.captures
      case kind
      when '%' then text("#{indent}<%#{code}#{trim}%>#{newline}")
      when '=', '==' then expression(indent, kind == '==' ? "::Muster::ErbCompiler.escape((#{code}))" : code, trim, newline)
      else statement(indent, kind == '#' ? "\n" * code.count("\n") : code, newline, may_start_line && indent && newline)
      end
    end

    def expression(indent, code, trim, newline)
      text(indent)
      @ruby << "_buf << (#{code}).to_s.dup.force_encoding('UTF-8');"
      trim && newline ? @ruby << "\n" : text(newline)
    end

    # A statement that has a line to itself takes that line away.
    def statement(indent, code, newline, alone)
      return @ruby << code << "\n" if alone

      text(indent)
      @ruby << code << ';'
      text(newline)
    end

    def text(literal)
      @ruby << "_buf << #{literal.dump}.dup.force_encoding('UTF-8');" << ("\n" * literal.count("\n")) unless literal.nil? || literal.empty?
    end
  end
end
