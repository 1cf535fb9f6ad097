# frozen_string_literal: true

module Muster
  # A search query: field:value terms with * and ? wildcards or ranges, AND, OR, NOT and parentheses.
  # Terms side by side are alternatives, as in Solr, except that "a NOT b" means a and not b.
  class Query
    BOUND = /"[^"]*"|[^\s"\[\]{}]+/.freeze
    RANGE = /([\[{])\s*(#{BOUND})\s+TO\s+(#{BOUND})\s*([\]}])/.freeze
    TOKEN = /&&|\|\||[()!]|(?:"(?:\\.|[^"\\])*"|\\.|:[\[{][^\[\]{}]*[\]}]|[^\s()"\\])+|\S/.freeze
    TERM = /\A((?:\\.|[^:\\])+):(.+)\z/m.freeze
    OPERATORS = { '[' => '>=', '{' => '>', ']' => '<=', '}' => '<' }.freeze
    NEGATIONS = %w[NOT ! -].freeze

    MAX_BYTES = 64 << 10
    MAX_DEPTH = 100

    def initialize(text)
      @text = text.to_s
      @depth = 0
      @field = nil
      refuse("it is over the limit of #{MAX_BYTES >> 10} KiB; search more widely, and filter in Ruby") if @text.bytesize > MAX_BYTES
      @text = utf8(@text)
      refuse('it is not UTF-8 text') unless @text.valid_encoding?
      @tokens = @text.scan(TOKEN).flat_map { |token| token.start_with?('-') && token.size > 1 ? ['-', token[1..-1]] : token }
      @test = any_of
      refuse("#{@tokens.first} is out of place") unless @tokens.empty?
    end

    def match?(document)
      @test.call(index(document, [], Hash.new { |fields, name| fields[name] = [] }))
    end

    private

    # Under the C locale, what a recipe reads from a file or a command is not marked as UTF-8.
    def utf8(text)
      text.encoding == Encoding::UTF_8 ? text : text.dup.force_encoding(Encoding::UTF_8)
    end

    # A nested value is found under its own key, and under its keys joined by underscores.
    def index(value, keys, fields)
      case value
      when Hash then value.each { |key, item| index(item, keys + [key], fields) }
      when Array then value.each { |item| index(item, keys, fields) }
      when nil then nil
      else [keys.last.to_s, keys.join('_')].uniq.each { |name| fields[utf8(name).scrub] << utf8(value.to_s).scrub }
      end
      fields
    end

    def any_of
      tests = [all_of]
      until @tokens.empty? || @tokens.first == ')'
        take('OR', '||')
        tests << all_of
      end
      ->(fields) { tests.any? { |test| test.call(fields) } }
    end

    def all_of
      tests = [operand]
      tests << operand while take('AND', '&&') || NEGATIONS.include?(@tokens.first)
      ->(fields) { tests.all? { |test| test.call(fields) } }
    end

    def operand
      if take(*NEGATIONS)
        test = nested { operand }
        ->(fields) { !test.call(fields) }
      elsif take('(')
        group(@field)
      elsif @tokens[1] == '(' && @tokens.first.end_with?(':')
        group(@tokens.shift(2).first)
      else
        term(@tokens.shift || refuse('it ends too soon'))
      end
    end

    # In role:(web OR db), the field before the parenthesis is that of each term inside.
    def group(field)
      outer = @field
      @field = field
      nested { any_of }.tap { take(')') || refuse('a parenthesis is not closed') }
    ensure
      @field = outer
    end

    def nested
      refuse("it is nested over the limit of #{MAX_DEPTH} deep; flatten it") if (@depth += 1) > MAX_DEPTH
      yield.tap { @depth -= 1 }
    end

    def term(token)
      token = "#{@field}#{token}" unless TERM.match?(token)
      return ->(_) { true } if ['*', '*:*'].include?(token)

      parts = TERM.match(token) || refuse("#{token} is not of the form field:value")
      refuse('fuzzy matches are not supported: use * and ?') if parts[2].match?(/[^\\]~[\d.]*\z/)
      field = pattern(parts[1])
      value = parts[2].start_with?('[', '{') ? range(parts[2]) : pattern(parts[2])
      ->(fields) { fields.any? { |name, values| field.match?(name) && values.any? { |item| value === item } } }
    end

    # Values are compared as text, as Chef's index did. Square brackets include their bound, and * is none.
    def range(text)
      parts = /\A#{RANGE}\z/o.match(text) || refuse("#{text} is not a range such as [a TO b]")
      limits = { OPERATORS[parts[1]] => parts[2], OPERATORS[parts[4]] => parts[3] }.reject { |_, bound| bound == '*' }
      ->(item) { limits.all? { |operator, bound| item.public_send(operator, bound.delete('"').gsub(/\\(.)/, '\1')) } }
    end

    def pattern(text)
      return /\A#{Regexp.escape(text[1..-2].gsub(/\\(.)/, '\1'))}\z/ if text.match?(/\A".*"\z/m)

      pieces = text.scan(/\\.|./m).map { |piece| { '*' => '.*', '?' => '.' }[piece] || Regexp.escape(piece[-1]) }
      first, *middle, last = pieces.slice_before('.*').map(&:join)
      # The earliest match of each middle part will do. Trying the others takes an older Ruby for ever.
      /\A#{[first, *middle].map { |part| part.start_with?('.*') && last ? "(?>.*?#{part[2..-1]})" : part }.join}#{last}\z/m
    end

    def take(*words)
      @tokens.shift if words.include?(@tokens.first)
    end

    def refuse(reason)
      raise Chef::Exceptions::InvalidSearchQuery, "cannot search for #{@text[0, 200].inspect}: #{reason}"
    end
  end
end
