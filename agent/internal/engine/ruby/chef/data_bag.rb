# frozen_string_literal: true

class Chef
  # JSON items, from the stack's chef-repo or from a folder in the data bag path. A file outranks a published item.
  class DataBag
    class << self
      # The items by id, in order of id.
      def load(bag)
        raise Chef::Exceptions::InvalidDataBagPath, "there is no data bag #{bag}" unless exist?(bag)

        items = (Muster::Host.call('bag', bag.to_s) || {}).merge(files(bag))
        items.sort_by(&:first).to_h.transform_values { |fields| item_of(bag, fields) }
      end

      # One item, or nil. A file is nearly always named for its id, which spares reading the others.
      def item(bag, id)
        path = (folder = folder_of(bag)) && File.join(folder, "#{File.basename(id)}.json")
        named = path && File.file?(path) ? [read(bag, path)].to_h[id] : Muster::Host.call('bag_item', [bag.to_s, id])
        named ? item_of(bag, named) : load(bag)[id]
      end

      # The bags by name.
      def list(*)
        names = roots.select { |root| File.directory?(root) }.flat_map { |root| Dir.entries(root) }
        names = names.select { |name| !name.start_with?('.') && folder_of(name) } | published
        names.sort.map { |name| [name, folder_of(name) || name] }.to_h
      end

      def exist?(bag)
        !folder_of(bag).nil? || published.include?(bag.to_s)
      end

      private

      def published
        Muster::Repository.published['bags'] || []
      end

      def roots
        Chef::Config[:solo] ? Muster::Repository.folders(:data_bag) : Array(Chef::Config[:data_bag_path])
      end

      def folder_of(bag)
        roots.map { |root| File.join(root, bag.to_s) }.find { |folder| File.directory?(folder) }
      end

      def files(bag)
        return {} unless (folder = folder_of(bag))

        entries = Dir.entries(folder).select { |entry| entry.end_with?('.json') && !entry.start_with?('.') }
        entries.map { |entry| read(bag, File.join(folder, entry)) }.to_h
      end

      # knife wraps an item that it exports.
      def read(bag, path)
        fields = Muster::Source.read_json(path)
        unless fields.is_a?(Hash)
          raise Chef::Exceptions::ValidationFailed, "#{File.basename(path)} in the data bag #{bag} is not a JSON object"
        end

        fields = fields['raw_data'] if fields['json_class'] == 'Chef::DataBagItem' && fields['raw_data'].is_a?(Hash)
        [(fields['id'] || File.basename(path, '.json')).to_s, fields]
      end

      def item_of(bag, fields)
        Chef::DataBagItem.new(fields).tap { |item| item.data_bag(bag) }
      end
    end
  end
end
