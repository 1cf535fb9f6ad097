# frozen_string_literal: true

class Chef
  # A folder of JSON items in the data bag path.
  class DataBag
    class << self
      # The items by id, in order of id.
      def load(bag)
        folder = folder_of(bag)
        raise Chef::Exceptions::InvalidDataBagPath, "there is no data bag #{bag}" unless folder

        items = Dir.entries(folder).select { |entry| entry.end_with?('.json') && !entry.start_with?('.') }.map do |entry|
          fields = Muster::Source.read_json(File.join(folder, entry))
          raise Chef::Exceptions::ValidationFailed, "#{entry} in the data bag #{bag} is not a JSON object" unless fields.is_a?(Hash)

          [(fields['id'] || File.basename(entry, '.json')).to_s, Chef::DataBagItem.new(fields).tap { |item| item.data_bag(bag) }]
        end
        items.sort_by(&:first).to_h
      end

      # The bags by name, each with its folder.
      def list(*)
        roots = Array(Chef::Config[:data_bag_path]).select { |root| File.directory?(root) }
        names = roots.flat_map { |root| Dir.entries(root) }.reject { |name| name.start_with?('.') }
        names.sort.map { |name| [name, folder_of(name)] }.select(&:last).to_h
      end

      def folder_of(bag)
        Array(Chef::Config[:data_bag_path]).map { |root| File.join(root, bag.to_s) }.find { |folder| File.directory?(folder) }
      end
    end
  end
end
