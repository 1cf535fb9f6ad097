# frozen_string_literal: true

# Reads file names, one JSON string a line, and prints an outline of each. It parses, and runs none of it.

require 'json'
require 'ripper'

# A parser that keeps its first complaint.
class Parser < Ripper::SexpBuilderPP
  attr_reader :fault

  def on_parse_error(message)
    @fault ||= { line: lineno, text: message }
    nil
  end
  alias compile_error on_parse_error
end

# The calls, definitions and patches of one file, as outline.go reads them.
class Outline
  BRANCHES = %i[if if_mod unless unless_mod elsif ifop case when rescue rescue_mod binary].freeze
  # These follow the engine's patch_watch.rb.
  FATAL = /\A(action_\w+|run_action|load_current_resource|include|prepend)\z/.freeze
  HARMLESS = %w[is_omnibus? whyrun_supported?].freeze
  PATCHING = %w[class_eval module_eval class_exec include prepend send define_method].freeze

  def initialize(tree, attribute_file: false)
    @attribute_file = attribute_file
    @node_calls = []
    @defs = []
    @patches = []
    @calls = []
    walk(tree, @calls, [], false)
  end

  def to_h
    { calls: @calls, defs: @defs, patches: @patches, nodeCalls: @node_calls }
  end

  private

  def walk(node, into, scope, conditional)
    return unless node.is_a?(Array)

    case node[0]
    when :class, :module then return open_class(node, into, scope, conditional)
    when :def then @defs << node[1][1]
    when :alias then @defs << literal(node[1])
    end
    return if take_call(node, into, scope, conditional)

    note_patch(node, conditional)
    note_node_call(node, conditional)
    node.each { |child| walk(child, into, scope, conditional || BRANCHES.include?(node[0])) }
  end

  def open_class(node, into, scope, conditional)
    scope += constant(node[1])
    statements = node.last[1]
    names = statements.map { |statement| statement[0] == :def ? statement[1][1] : parts(statement).first&.at(1) }.compact - HARMLESS
    unless names.empty?
      @patches << { name: scope.join('::'), line: line_of(node[1]), conditional: conditional, block: !names.grep(FATAL).empty? }
    end
    walk(statements, into, scope, conditional)
  end

  def note_patch(node, conditional)
    return unless %i[call command_call].include?(node[0]) && node[3].is_a?(Array) && PATCHING.include?(node[3][1])

    @patches << { name: constant(node[1]).join('::'), line: line_of(node[3]), conditional: conditional }
  end

  def note_node_call(node, conditional)
    name = node_method(node)
    @node_calls << { name: name[1], line: name[2][0], conditional: conditional } if name.is_a?(Array) && !{}.respond_to?(name[1])
  end

  # An attribute file is evaluated as the node, so `set` needs no receiver there.
  def node_method(node)
    return node[1] if @attribute_file && node[0] == :vcall && %w[set set_unless].include?(node[1][1])

    node[3] if %i[call command_call field].include?(node[0]) && node[1][0] == :vcall && node[1][1][1] == 'node'
  end

  def take_call(node, into, scope, conditional)
    name, arguments, block = parts(node)
    return false unless name

    call = { name: name[1], line: name[2][0], conditional: conditional, block: !block.nil?, inside: [] }
    into << call.merge(arguments: list(arguments).map { |argument| literals(argument) })
    walk(arguments, into, scope, conditional)
    # An action's code runs only if a recipe takes that action.
    walk(block, call[:inside], scope, conditional || name[1] == 'action')
    true
  end

  # The name, arguments and block of a call that has no receiver.
  def parts(node)
    case node[0]
    when :command, :fcall then [node[1], node[2]]
    when :method_add_arg then node[1][0] == :fcall ? [node[1][1], node[2]] : []
    when :method_add_block then parts(node[1]).values_at(0, 1) << node[2]
    else []
    end
  end

  def list(arguments)
    arguments = arguments[1] while arguments && %i[arg_paren args_add_block].include?(arguments[0])
    arguments.nil? || arguments[0].is_a?(Symbol) ? [arguments].compact : arguments
  end

  # The words of an argument that is a plain string or symbol, or a list of them.
  def literals(node)
    (node.is_a?(Array) && node[0] == :array ? node[1] || [] : [node]).map { |item| literal(item) }.compact
  end

  def literal(node)
    return unless node.is_a?(Array)

    case node[0]
    when :string_literal, :symbol_literal, :symbol, :string_content then literal(node[1]) if node.size == 2
    when :@tstring_content, :@ident, :@const, :@kw then node[1]
    end
  end

  def constant(node)
    case node[0]
    when :@const then [node[1]]
    when :const_ref, :var_ref, :top_const_ref, :const_path_ref then node.drop(1).flat_map { |part| constant(part) }
    else []
    end
  end

  def line_of(node)
    node.flatten.find { |part| part.is_a?(Integer) }
  end
end

# A template's code, on the lines where it stands. The text between is left out, and comments too.
def template_source(text)
  text.split(/(<%(?!%).*?%>)/m).map do |piece|
    kind, code = piece.match(/\A<%(?!%)(=+|#|-?)(.*?)[-=]?%>\z/m)&.captures
    next "\n" * piece.count("\n") if code.nil? || kind == '#'

    code = code.sub(/\s#[^'"\n{]*\z/, '') # a comment would swallow the next tag of its line
    kind.start_with?('=') ? "(#{code});" : "#{code};"
  end.join
end

def outline(path)
  text = File.binread(path).force_encoding(Encoding::UTF_8).scrub.sub(/\A\uFEFF/, '').gsub("\r\n", "\n")
  parser = Parser.new(path.end_with?('.erb') ? template_source(text) : text)
  tree = parser.parse
  return { fault: parser.fault || { line: parser.lineno || 1, text: 'this is not valid Ruby' } } if parser.fault || parser.error?

  own = Outline.new(tree, attribute_file: path.match?(%r{/attributes(/[^/]+)?\.rb\z})).to_h
  return { nodeCalls: own[:nodeCalls] } if path.end_with?('.erb')

  text.match?(/\$LOAD_PATH|\$:/) ? with_bundled_code(own, path) : own
end

# A library may put code from its cookbook's files/ on the load path. What that code declares counts as the library's own.
def with_bundled_code(own, path)
  cookbook = path[%r{\A(.*)/libraries/}, 1]
  return own if cookbook.nil? || !File.directory?("#{cookbook}/files")

  bundled = Dir.chdir(cookbook) { Dir.glob('files/**/*.rb') }.map { |name| Ripper.sexp(File.read("#{cookbook}/#{name}").scrub) }
  bundled.map { |tree| Outline.new(tree).to_h }.reduce(own) do |all, part|
    all.merge(calls: all[:calls] + part[:calls], defs: all[:defs] + part[:defs])
  end
end

$stdin.each_line { |line| puts JSON.generate(outline(JSON.parse("[#{line}]").first), max_nesting: false) }
