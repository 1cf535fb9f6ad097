# frozen_string_literal: true

# Evaluates roles and environments that are written in Ruby. Standard input has a list of files, each with its kind,
# path and text. The first argument names the file for the answer, since the files themselves may print.

require 'json'
require 'pathname'

# Ruby 3.2 dropped these, and old roles use them.
[File, Dir].each { |owner| owner.singleton_class.send(:alias_method, :exists?, :exist?) }

# Chef's hash with string keys, which a role may name. Symbols become strings in JSON anyway.
class Mash < Hash
  def self.new(values = {})
    super().update(values)
  end
end

# The calls that the two kinds have in common. Without an argument, each returns its value.
class Document
  def self.field(name, &blank)
    define_method(name) { |value = nil| value ? @fields[name] = value : @fields[name] ||= blank&.call }
  end

  field(:name)
  field(:description)
  field(:default_attributes) { {} }
  field(:override_attributes) { {} }

  def initialize
    @fields = {}
  end

  def from_file(muster_path, muster_text = File.read(muster_path))
    instance_eval(muster_text, muster_path, 1)
  end

  def to_h
    @fields
  end

  def inspect
    "the #{self.class.name.downcase}"
  end
end

# A file under roles/.
class Role < Document
  field(:env_run_lists) { {} }
  alias env_run_list env_run_lists

  def run_list(*items)
    items.empty? ? @fields[:run_list] ||= [] : @fields[:run_list] = items.flatten
  end
  alias recipes run_list
end

# A file under environments/.
class Environment < Document
  field(:cookbook_versions) { {} }

  def cookbook(name, constraint)
    cookbook_versions[name] = constraint
  end
end

def answer(file)
  document = (file['kind'] == 'role' ? Role : Environment).new
  document.from_file(file['path'], file['text'])
  { json: JSON.generate(document.to_h) }
rescue ScriptError, StandardError, SystemExit, SystemStackError => e
  place = /\A#{Regexp.escape(file['path'])}:(\d+):\s*/
  line = [e.message, *e.backtrace].map { |text| text[place, 1] }.compact.first
  { line: line.to_i, fault: e.message.sub(place, '').lines.first.to_s.strip.scrub }
end

File.write(ARGV[0], JSON.generate(JSON.parse($stdin.read).map { |file| answer(file) }))
