# frozen_string_literal: true

module Muster
  # Every difference between Chef 11.10, 12 and 18 is a row of a table under dialect/. No other file asks which is in force.
  module Dialect
    NUMBERS = [11, 12, 18].freeze

    def self.choose(number)
      column = NUMBERS.index(number)
      @chosen = Language::ROWS.merge(Resources::ROWS).merge(Repository::ROWS).transform_values { |row| row.fetch(column) }
      Catalogue.apply
    end

    def self.[](difference)
      @chosen.fetch(difference)
    end
  end
end
