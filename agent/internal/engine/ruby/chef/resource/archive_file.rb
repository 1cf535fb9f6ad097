# frozen_string_literal: true

class Chef
  class Resource
    # The content of a tar or zip file, in a folder.
    class ArchiveFile < Resource
      OPTIONS = %i[time permissions owner no_overwrite].freeze
      # As in Chef, the number 755 means 0755.
      MODE = proc { |given| given.to_s.match?(/\A[0-7]+\z/) ? given.to_s : given }

      provided_by :host_archive
      actions :extract
      default_action :extract

      property :path, String, name_property: true, coerce: proc { |given| ::File.expand_path(given) }
      property :destination, String
      property :owner, [String, Integer], doc: 'of what is extracted'
      property :group, [String, Integer]
      property :mode, [String, Integer], default: '755', coerce: MODE, doc: 'of the destination, if that is new',
                                         callbacks: { "must be octal, such as '0755'" => Muster::FileAccess::VALID_MODE }
      property :options, Array, default: [:time], coerce: proc { |given| Array(given) }, doc: OPTIONS.join(', '),
                                callbacks: { "may have only #{OPTIONS.join(', ')}" => ->(given) { (given - OPTIONS).empty? } }
      property :overwrite, [true, false, :auto], default: false, doc: 'extract though the destination exists; :auto, if times differ'
      property :strip_components, Integer, default: 0, callbacks: { 'cannot be negative' => ->(count) { count >= 0 } }
      alias extract_to destination
      alias extract_options options

      def provider_properties(action)
        super.update(overwrite: overwrite.to_s)
      end
    end
  end
end
