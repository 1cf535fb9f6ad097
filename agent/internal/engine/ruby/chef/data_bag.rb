# frozen_string_literal: true

class Chef
  # JSON items, from the stack's chef-repo or from a folder in the data bag path. A file outranks a published item.
  class DataBag
    # The items of a bag that has a folder, by id and in order. If some are links, they can change unseen.
    Folder = Struct.new(:items, :links, :indexed)

    @folders = {}
    @ids = {}

    class << self
      # The items by id, in order of id.
      def load(bag)
        all = ids(bag)
        all.zip(fields_of(bag, all)).to_h.transform_values { |fields| item_of(bag, fields) }
      end

      def ids(bag)
        raise Chef::Exceptions::InvalidDataBagPath, "there is no data bag #{bag}" unless exist?(bag)

        (folder_of(bag) ? folder(bag).items.keys : published_ids(bag)).map(&:dup)
      end

      # One item, or nil. A file is nearly always named for its id, which spares reading the others.
      def item(bag, id)
        raise Chef::Exceptions::InvalidDataBagPath, "there is no data bag #{bag}" unless exist?(bag)

        path = (home = folder_of(bag)) && File.join(home, "#{File.basename(id)}.json")
        fields = (path && File.file?(path) && [read(bag, path)].to_h[id]) || fields_of(bag, [id]).first
        fields && item_of(bag, fields)
      end

      # The items that match, in order of id. A stack without apps has no bag of apps, which is not an error.
      def search(bag, query)
        files = (home = folder_of(bag)) && folder(bag)
        documents = files.items.values if files && !files.indexed
        places = Muster::Host.call('search', index: home || bag, query: query, documents: documents)
        all = files ? files.indexed ||= files.items.keys : published_ids(bag)
        fields_of(bag, places.map { |place| all[place] }).map { |fields| item_of(bag, fields) }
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

      def published_ids(bag)
        @ids[bag.to_s] ||= Muster::Host.call('bag_ids', bag.to_s)
      end

      # Each caller gets copies of its own.
      def fields_of(bag, ids)
        return Muster::Host.call('bag_items', [bag.to_s, *ids]) unless folder_of(bag)

        items = folder(bag).items
        Marshal.load(Marshal.dump(ids.map { |id| items[id] }))
      end

      # Recipes may write items, so a folder is read again when it has changed.
      def folder(bag)
        known = @folders.delete(home = File.expand_path(folder_of(bag)))
        @folders[home] = Muster::Host.call('unchanged', home) && known && !known.links ? known : read_folder(bag, home)
      end

      def read_folder(bag, home)
        entries = Dir.entries(home).select { |entry| entry.end_with?('.json') && !entry.start_with?('.') }
        paths = entries.map { |entry| File.join(home, entry) }
        given = published_ids(bag).zip(Muster::Host.call('bag_items', [bag.to_s, *published_ids(bag)]))
        Folder.new((given + paths.map { |path| read(bag, path) }).to_h.sort_by(&:first).to_h, paths.any? { |path| File.symlink?(path) })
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
