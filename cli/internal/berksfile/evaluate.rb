# frozen_string_literal: true

# Evaluates the Berksfile or metadata.rb on standard input, and prints what it declares as JSON.
# The arguments are the kind, "berksfile" or "metadata", and the file's path.
require 'json'
require 'pathname'

# Ruby 3.2 dropped these, and old Berksfiles use them.
[File, Dir].each { |owner| owner.singleton_class.send(:alias_method, :exists?, :exist?) }

# The part of a backtrace that is the user's.
module Place
  # Text that is evaluated without a file's name counts as the line that evaluated it.
  def self.of(frames)
    frames.each do |frame|
      file, line = frame.match(/\A(.+?):(\d+)(?::|\z)/m)&.captures
      return { File: File.expand_path(file), Line: line.to_i } if file && File.file?(file) && !library?(file)
    end
    {}
  end

  def self.library?(file)
    file.start_with?(RbConfig::CONFIG['rubylibprefix'], RbConfig::CONFIG['vendordir'] || RbConfig::CONFIG['rubylibprefix'])
  end

  def self.here
    of(caller(1, 30))
  end
end

# The calls of a Berksfile. Its own methods and variables land in the same object, so this one has few.
class Berksfile
  def initialize(declared)
    @muster = declared.update(Sources: [], Entries: [])
    @muster_groups = []
  end

  def source(location, options = {})
    location = { (location.is_a?(Symbol) ? location : :supermarket) => location } unless location.is_a?(Hash)
    kind, value = location.first
    key = { supermarket: :URL, chef_repo: :Folder }[kind.to_sym]
    raise "the source #{kind} is not supported; use a Supermarket's URL, chef_repo, or each cookbook's path or git" unless key

    extra = options.keys + location.keys.drop(1)
    raise "the option #{extra.first} of a source is not supported" unless extra.empty?
    raise 'this source is empty; is a variable of the environment missing?' if value.to_s.empty?

    @muster[:Sources] |= [Place.here.merge(key => value.to_s)]
  end

  def site(location)
    source(location == :opscode ? ARGV.fetch(2) : location)
  end

  def cookbook(name, *constraints)
    options = constraints.last.is_a?(Hash) ? constraints.pop : {}
    raise 'a cookbook needs a name' if name.to_s.empty?

    entry = Entry.of(options, @muster_groups).merge(Name: name.to_s, Constraints: constraints.flatten.compact.map(&:to_s))
    @muster[:Entries] |= [entry]
  end

  def metadata(options = {})
    @muster[:Entries] |= [Entry.of({ path: '.' }.merge(options), @muster_groups).merge(Metadata: true)]
  end

  def group(*names)
    outer = @muster_groups
    @muster_groups += names.flatten
    yield
  ensure
    @muster_groups = outer
  end

  # This chooses between Berkshelf's solvers, and any solution will do.
  def solver(*); end

  def extension(name)
    raise "the extension #{name} is not supported, as Berkshelf does not run"
  end

  def chef_api(*)
    raise "chef_api is not supported; use a Supermarket's URL, or each cookbook's path or git"
  end

  def inspect
    'the Berksfile'
  end
end

# The options of a `cookbook` line.
module Entry
  OF_GIT = %i[ref branch tag rel].freeze
  KNOWN = (%i[path git github protocol group] + OF_GIT).freeze
  GITHUB = { 'https' => 'https://github.com/', 'git' => 'https://github.com/', 'ssh' => 'git@github.com:' }.freeze

  def self.of(given, groups)
    options = given.map { |key, value| [key.to_sym, value] }.to_h
    check(options)
    options[:git] = github(options) if options[:github]
    location = [:path, :git, *OF_GIT].map { |key| [key.capitalize, options[key].to_s] }.to_h
    Place.here.merge(location, Groups: (groups + Array(options[:group])).map(&:to_s))
  end

  def self.check(options)
    unknown = options.keys - KNOWN
    raise "the option #{unknown.first} is not supported; use #{KNOWN.join(', ')}" unless unknown.empty?

    places = options.keys & %i[path git github]
    raise "give #{places.join(' or ')}, not both" if places.size > 1
    raise "#{places.first} is empty; is a variable of the environment missing?" if places.any? { |key| options[key].to_s.empty? }

    stray = options.keys & OF_GIT
    raise "#{stray.first} needs git or github" if stray.any? && (places - [:path]).empty?
  end

  def self.github(options)
    start = GITHUB.fetch(options.fetch(:protocol, 'https').to_s) { raise 'protocol must be :https or :ssh' }
    "#{start}#{options[:github].to_s.chomp('.git')}.git"
  end
end

# The calls of a metadata.rb that choosing versions depends on. It takes any other, and does nothing.
class Metadata
  def initialize(declared)
    @muster = declared.update(Version: '0.0.0', Depends: [])
  end

  def name(text = nil)
    text ? @muster[:Name] = text.to_s : @muster[:Name]
  end

  def version(text = nil)
    text ? @muster[:Version] = text.to_s.strip : @muster[:Version]
  end

  def depends(name, *constraints)
    @muster[:Depends] << Place.here.merge(Name: name.to_s, Constraints: constraints.flatten.compact.map(&:to_s))
  end

  def gem(*); end

  def method_missing(*); end

  def respond_to_missing?(name, _private)
    !name.to_s.start_with?('to_')
  end
end

def fault(error)
  place = Place.of([*(error.message if error.is_a?(SyntaxError)), *error.backtrace])
  text = error.message.scrub.lines.first.to_s.strip
  text = "syntax error: #{text.sub(/\A.*?:\d+: (syntax error,? )?/, '')}" if error.is_a?(SyntaxError)
  text = 'this line includes a file, or calls a method, that leads back to it without end' if error.is_a?(SystemStackError)
  { Fault: place.merge(Text: text) }
end

def evaluate(kind, path)
  declared = {}
  (kind == 'berksfile' ? Berksfile : Metadata).new(declared).instance_eval(&reader(STDIN.read, path))
  JSON.generate(declared)
rescue Exception => e
  JSON.generate(fault(e))
end

# The file must see none of this script's variables.
def reader(*muster_arguments)
  proc { instance_eval(*muster_arguments, 1) }
end

answer = STDOUT.dup
STDOUT.reopen(STDERR)
answer.write(evaluate(*ARGV.take(2)))
answer.close
