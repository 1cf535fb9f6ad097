# frozen_string_literal: true

module Muster
  # The `supports` property: a hash of features, or a list of those that are on.
  module Supports
    # Declares the property, and the features that the resource's provider reads.
    module Declaration
      def features(*names)
        define_method(:features) { names }
        property :supports, Hash, default: {}, ruby_only: true, doc: names.join(', '),
                                  coerce: proc { |given| given.is_a?(Hash) ? given : Array(given).product([true]).to_h }
      end
    end

    def self.included(type)
      type.extend(Declaration)
    end

    private

    # Cookbooks list features that no provider reads, such as :start, which every service has.
    def supported
      features.map { |name| [name, supports.fetch(name) { supports[name.to_s] }] }.to_h
              .reject { |_, value| value.nil? }.transform_values { |value| value ? true : false }
    end
  end
end
