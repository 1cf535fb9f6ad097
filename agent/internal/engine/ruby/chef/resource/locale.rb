# frozen_string_literal: true

class Chef
  class Resource
    # The system's locale.
    class Locale < Resource
      NAME = /\A\w[\w.@-]*\z/.freeze
      CATEGORIES = %w[ADDRESS COLLATE CTYPE IDENTIFICATION MEASUREMENT MESSAGES MONETARY NAME NUMERIC PAPER TELEPHONE TIME]
                   .map { |category| "LC_#{category}" }.freeze

      actions :update
      default_action :update

      property :lang, String, regex: NAME
      property :lc_env, Hash, default: {}, doc: 'locales by category, such as LC_TIME', callbacks: {
        "may have only #{CATEGORIES.join(', ')}" => ->(given) { (given.keys.map(&:to_s) - CATEGORIES).empty? },
        'must give names of locales' => ->(given) { given.values.all? { |name| NAME.match?(name) } }
      }
      property :lc_all, String, doc: 'has no effect, and says so'
    end
  end
end
